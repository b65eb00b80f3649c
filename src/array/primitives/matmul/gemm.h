#pragma once

#include <cstddef>

#include "core/job.h"
#include "inspan/array.h"

namespace inspan::lazy {

/// Rows are made this many at a time.
constexpr std::size_t kGemmRows = 6;

struct Gemm {
  struct Factor {
    const std::byte* first;
    /// In elements: from one of the left's rows or the right's columns to the next, and along one.
    std::size_t line_stride;
    std::size_t depth_stride;
  };

  DType dtype;  ///< float32 or float64.
  Factor left;
  Factor right;
  std::byte* output;  ///< Row-major.
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
};

/// A matrix product on one thread. An element does not depend on which other rows are asked for.
void gemm(const Gemm& product, Job& job);
/// The same for one column.
void gemv(const Gemm& product, Job& job);

/// The widest rows that `narrow_products` takes.
constexpr std::size_t kNarrowBytes = 256;

/// A batch of products whose right rows are dense and narrow, which are read as they lie. The
/// steps are the bytes from one product's factors to the next's.
void narrow_products(const Gemm& first, std::size_t batch, std::size_t left_step,
                     std::size_t right_step, Job& job);

}  // namespace inspan::lazy
