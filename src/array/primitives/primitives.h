#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "array/graph/node.h"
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

/// From each of an array's slices of `rows` rows, those at the int64 indices of its second input.
struct TakeRows {
  std::size_t rows;
  std::size_t row_bytes;

  bool operator==(const TakeRows&) const = default;
  [[nodiscard]] static std::string_view name() { return "take"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// Sorts each row, or gives the int64 indices that would.
struct Sort {
  DType dtype;
  std::size_t length;
  bool gives_indices;
  /// Unless it is empty, only these rising places of a row need be right.
  std::vector<std::size_t> ranks{};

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

/// Of each matrix of a batch, of float64 or complex128.
struct Decomposition {
  enum class Kind : std::uint8_t { cholesky, determinant, qr, svd, eigh, eig };
  enum class Vectors : std::uint8_t { none, needed, all };

  Kind kind;
  Vectors vectors;
  DType dtype;
  std::size_t rows = 0;
  std::size_t columns = 0;

  /// For one matrix: the factor; the sign and the logarithm; Q and R; or values and then vectors.
  [[nodiscard]] std::vector<ArrayType> outputs() const;

  bool operator==(const Decomposition&) const = default;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

/// Transforms an array of (outer, length, inner) along its middle axis.
struct Fft {
  /// A half is the first length / 2 + 1 complex numbers, of which the others are conjugates.
  enum class Form : std::uint8_t { complex, real_to_whole, real_to_half, half_to_real };

  Form form = Form::complex;
  bool is_inverse = false;
  DType dtype = DType::float64;  ///< Of real numbers, and of the parts of complex ones.
  std::size_t length = 1;
  std::size_t inner = 1;
  double scale = 1;
  bool is_wide_on_host = false;  ///< The CPU then works in float64 for either type.

  [[nodiscard]] bool takes_real() const {
    return form == Form::real_to_whole || form == Form::real_to_half;
  }
  /// The extents of that axis.
  [[nodiscard]] std::size_t inputs() const {
    return form == Form::half_to_real ? length / 2 + 1 : length;
  }
  [[nodiscard]] std::size_t outputs() const {
    return form == Form::real_to_half ? length / 2 + 1 : length;
  }
  [[nodiscard]] std::size_t input_bytes() const { return size_of(dtype) * (takes_real() ? 1 : 2); }
  [[nodiscard]] std::size_t output_bytes() const {
    return size_of(dtype) * (form == Form::half_to_real ? 1 : 2);
  }

  bool operator==(const Fft&) const = default;
  [[nodiscard]] static std::string_view name() { return "fft"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& job) const;
};

}  // namespace inspan::lazy
