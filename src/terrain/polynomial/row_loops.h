#pragma once

#include <cstddef>

#include "core/system/simd.h"
#include "inspan/array.h"

// The float64 loops over a part of a grid's row.

namespace inspan {

struct Cells {
  const std::byte* heights;
  DType dtype;            ///< float32 or float64.
  const double* weights;  ///< Null if all are 1.
  std::size_t count;
};

/// The processor does not foresee a tile's next row.
inline void prefetch(const Cells& cells) {
  const std::size_t bytes = cells.count * size_of(cells.dtype);
  for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(cells.heights + at, 0, 2);
}

struct CellTotals {
  double count = 0;
  double squares = 0;
};

/// Writes each cell's weight, and that times its height above `base`; both are 0 for no data.
CellTotals weigh_cells(const Cells& cells, double base, double* weights, double* weighted,
                       SimdTarget simd);
/// The weighted sum of squares of the heights less `base` and `fitted`.
double misfit_of_cells(const Cells& cells, double base, const double* fitted, SimdTarget simd);

/// Pairs each of `left` with its mirror image in `right`, and writes the sums and the differences
/// of their heights above `base`. Returns the sum of squares, which a hole makes infinite or NaN.
double fold_cells(const Cells& left, const Cells& right, double base, double* sums,
                  double* differences, SimdTarget simd);
/// The inverse: `even` gets the sums, and `mirrored` the differences from last to first.
void unfold(double* even, const double* odd, double* mirrored, std::size_t count, SimdTarget simd);

/// A product on one thread. The left's rows and the right's columns are `line` doubles apart, and
/// their elements `depth` apart.
struct Factor {
  const double* first;
  std::size_t line;
  std::size_t depth;
};
class Job;
void multiply(Factor left, Factor right, double* output, std::size_t rows, std::size_t depth,
              std::size_t columns, Job& job);

}  // namespace inspan
