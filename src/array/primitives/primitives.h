#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "array/graph/primitive.h"
#include "array/graph/settings.h"
#include "inspan/array.h"

namespace inspan::lazy {

/// Sets parts of equally many rows side by side.
struct Concatenate {
  DType dtype;
  std::vector<std::size_t> widths;  ///< Of each part's rows.

  bool operator==(const Concatenate&) const = default;
  [[nodiscard]] static std::string_view name() { return "concatenate"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// Sorts each row, or gives the int64 indices that would.
struct Sort {
  DType dtype;
  std::size_t length;
  bool gives_indices;

  bool operator==(const Sort&) const = default;
  [[nodiscard]] std::string_view name() const { return gives_indices ? "argsort" : "sort"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// `count` rows go into an array of `rows` rows, all of `width` elements. Its inputs are the array,
/// the int64 indices and the values.
struct Scatter {
  DType dtype;
  Fold fold;
  std::size_t rows;
  std::size_t count;
  std::size_t width;

  bool operator==(const Scatter&) const = default;
  [[nodiscard]] static std::string_view name() { return "scatter"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// The sums of each `run` of such a scatter's floats, from zero and in their order. Its inputs are
/// the indices and the values.
struct ScatterRuns {
  /// Of one run's sums, which a subgroup keeps in group memory.
  static constexpr std::size_t kMostBytes = 3072;

  DType dtype;
  std::size_t rows;
  std::size_t count;
  std::size_t width;
  std::size_t run;

  bool operator==(const ScatterRuns&) const = default;
  [[nodiscard]] static std::string_view name() { return "scatter in runs"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// (batch, rows, depth) times (batch or 1, depth, columns), of float32 or float64. Either may be
/// stored transposed.
struct Matmul {
  DType dtype;
  std::size_t batch;
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  bool left_is_transposed;
  bool right_is_transposed;
  bool right_is_shared;

  /// Elements from one right matrix to the next.
  [[nodiscard]] std::size_t right_batch() const { return right_is_shared ? 0 : depth * columns; }

  bool operator==(const Matmul&) const = default;
  [[nodiscard]] static std::string_view name() { return "matmul"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// Matrices of (size, size) and right-hand sides of (size, columns), in float64.
struct Solve {
  std::size_t size;
  std::size_t columns;

  bool operator==(const Solve&) const = default;
  [[nodiscard]] static std::string_view name() { return "solve"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// From rows of real parts, and perhaps of imaginary ones, to rows of pairs.
struct Fft {
  DType dtype;
  std::size_t length;
  bool is_inverse;

  bool operator==(const Fft&) const = default;
  [[nodiscard]] static std::string_view name() { return "fft"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

}  // namespace inspan::lazy
