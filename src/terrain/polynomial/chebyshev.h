#pragma once

#include <cstddef>
#include <span>

#include "terrain/polynomial/multi_double_matrix.h"

namespace inspan {

constexpr std::size_t kMaxDegree = 40;

/// Maps the data's extent to u = (x - origin) / scale, from -1 to 1.
struct Interval {
  double low = 0;
  double high = 0;

  [[nodiscard]] double origin() const { return low / 2 + high / 2; }
  [[nodiscard]] double scale() const { return high > low ? high / 2 - low / 2 : 1; }
};

/// Fills row k of `table` with T_k at the coordinates, which lie `step` doubles apart. Columns
/// beyond `count` get the values at the origin.
void fill_chebyshev(const MultiDoubleMatrix& table, Interval axis, const double* coordinates,
                    std::size_t count, std::size_t step = 1);

/// Row k has T_k(a t + b) as a series in t: in Chebyshev polynomials, or else in powers.
MultiDoubleMatrix substitution(std::size_t size, const QuadDouble& a, const QuadDouble& b,
                               bool in_powers);

/// Row k has the derivative of T_k as a series.
MultiDoubleMatrix derivatives(std::size_t size);

}  // namespace inspan
