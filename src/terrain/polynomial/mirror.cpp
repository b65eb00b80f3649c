#include "terrain/polynomial/mirror.h"

#include <cmath>

namespace inspan {

bool is_mirrored(const Grid& grid, Interval axis, Range columns) {
  for (std::size_t at = 0; 2 * at < columns.size(); ++at) {
    const double left = grid.x_at(columns.begin + at) - axis.origin();
    const double right = grid.x_at(columns.end - 1 - at) - axis.origin();
    if (std::abs(left + right) > 0x1p-51 * axis.scale()) return false;
  }
  return true;
}

std::array<MultiDoubleMatrix, 2> rows_by_parity(const MultiDoubleMatrix& matrix) {
  const SimdTarget simd = matrix[0].simd;
  std::array<MultiDoubleMatrix, 2> parts = {
      MultiDoubleMatrix((matrix.rows() + 1) / 2, matrix.columns(), 1, simd),
      MultiDoubleMatrix(matrix.rows() / 2, matrix.columns(), 1, simd)};
  for (std::size_t k = 0; k < matrix.rows(); ++k) parts[k % 2][k / 2].copy_from(matrix[k]);
  return parts;
}

}  // namespace inspan
