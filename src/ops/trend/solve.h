#pragma once

#include <optional>

#include "ops/trend/sums.h"

namespace inspan {

/// Squares are means over the data's weights.
struct Solution {
  MultiDoubleMatrix coefficients;  ///< In four words, as Model has them.
  std::size_t rank = 0;
  /// A bound on how far the squared residual may lie above its minimum. Infinite if the sums'
  /// rounding may hide a direction altogether.
  double excess = 0;
  double squared_residual = 0;  ///< From the sums alone, and so only within `residual_error`.
  double residual_error = 0;
};

/// Solves the normal equations in the sums' own words. If they are too ill-conditioned for that, it
/// gives nothing, unless it `must`: then it damps the directions that rounding hides.
std::optional<Solution> solve(const Sums& sums, Degrees degrees, bool must, Job& job);

}  // namespace inspan
