#pragma once

#include <array>

#include "terrain/polynomial/chebyshev.h"
#include "terrain/source.h"

// T_k(-u) is T_k(u) for even k and its negative for odd k. So where columns mirror each other about
// the axis's origin, a product with the table of T_k takes half the work.

namespace inspan {

/// To within the rounding of u itself.
bool is_mirrored(const Grid& grid, Interval axis, Range columns);

/// The even rows and the odd rows of a matrix of one word.
std::array<MultiDoubleMatrix, 2> rows_by_parity(const MultiDoubleMatrix& matrix);

}  // namespace inspan
