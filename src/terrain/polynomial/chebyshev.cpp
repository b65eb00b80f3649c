#include "terrain/polynomial/chebyshev.h"

namespace inspan {

void fill_chebyshev(const MultiDoubleMatrix& table, Interval axis, const double* coordinates,
                    std::size_t count, std::size_t step) {
  const std::size_t padded = round_up(table.columns(), MultiDoubleSpan::kLanes);
  const MultiDoubleMatrix work(2, padded, table.words(), table[0].simd);
  const MultiDoubleSpan offsets = work[0];
  const MultiDoubleSpan twice_u = work[1];
  const double origin = axis.origin();
  for (std::size_t at = 0; at < count; ++at) {
    offsets.set(at, MultiDouble<2>(coordinates[at * step]) - origin);
  }
  twice_u.add_scaled(offsets, QuadDouble(axis.scale() / 2).reciprocal());
  twice_u.normalize();

  table[0].clear();
  for (std::size_t at = 0; at < padded; ++at) table[0].at(at) = 1;
  if (table.rows() > 1) table[1].copy_from(twice_u, 0.5);
  for (std::size_t k = 2; k < table.rows(); ++k) {
    table[k].copy_from(table[k - 2], -1);
    table[k].add_products(twice_u, table[k - 1]);
    table[k].normalize();
  }
}

MultiDoubleMatrix substitution(std::size_t size, const QuadDouble& a, const QuadDouble& b,
                               bool in_powers) {
  MultiDoubleMatrix series(size, size);
  series[0].at(0) = 1;
  const MultiDoubleMatrix times_t(1, size);
  for (std::size_t k = 1; k < size; ++k) {
    times_t[0].clear();
    for (std::size_t j = 0; j < k; ++j) {
      // t T_j is the mean of its two neighbours.
      const QuadDouble half = series[k - 1].get(j) * 0.5;
      for (const std::size_t to : {j + 1, in_powers || j == 0 ? j + 1 : j - 1}) {
        times_t[0].set(to, times_t[0].get(to) + half);
      }
    }
    const double doubling = k > 1 ? 2 : 1;
    if (k > 1) series[k].copy_from(series[k - 2], -1);
    series[k].add_scaled(times_t[0], a * doubling);
    series[k].add_scaled(series[k - 1], b * doubling);
    series[k].normalize();
  }
  return series;
}

MultiDoubleMatrix derivatives(std::size_t size) {
  MultiDoubleMatrix series(size, size);
  for (std::size_t k = 1; k < size; ++k) {
    for (std::size_t j = (k - 1) % 2; j < k; j += 2) {
      series[k].at(j) = static_cast<double>(j == 0 ? k : 2 * k);
    }
  }
  return series;
}

}  // namespace inspan
