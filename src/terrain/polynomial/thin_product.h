#pragma once

#include <cstddef>

#include "core/system/simd.h"

namespace inspan {

/// A float64 product of matrices that lie in the cache, and so are not worth packing. The rows of
/// `right` and `output` must have room for `columns` rounded up to a multiple of eight.
struct ThinProduct {
  const double* left;
  std::size_t left_stride;  ///< Doubles from one row to the next.
  const double* right;
  std::size_t right_stride;
  double* output;
  std::size_t output_stride;
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  bool adds = false;  ///< To what the output holds.
};

void multiply(const ThinProduct& product, SimdTarget simd);

}  // namespace inspan
