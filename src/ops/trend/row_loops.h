#pragma once

#include <cstddef>

#include "core/simd.h"
#include "inspan/array.h"

// The float64 loops over a part of a grid's row.

namespace inspan {

struct Cells {
  const std::byte* heights;
  DType dtype;            ///< float32 or float64.
  const double* weights;  ///< Null if all are 1.
  std::size_t count;
};

struct CellTotals {
  double count = 0;
  double squares = 0;
};

/// Writes each cell's weight, and that times its height above `base`; both are 0 for no data.
CellTotals weigh_cells(const Cells& cells, double base, double* weights, double* weighted,
                       SimdTarget simd);
/// The weighted sum of squares of the heights less `base` and `fitted`.
double misfit_of_cells(const Cells& cells, double base, const double* fitted, SimdTarget simd);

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
