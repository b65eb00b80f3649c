#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ops/trend/observations.h"

namespace inspan {

struct Degrees {
  std::size_t x = 0;
  std::size_t y = 0;
  std::size_t total = 2 * kMaxDegree;  ///< No term has a greater sum of degrees.

  [[nodiscard]] bool has(std::size_t k, std::size_t l) const { return k + l <= total; }
  [[nodiscard]] std::size_t terms() const {
    std::size_t count = 0;
    for (std::size_t l = 0; l <= y; ++l) {
      for (std::size_t k = 0; k <= x; ++k) count += has(k, l) ? 1U : 0U;
    }
    return count;
  }
};

/// All that least squares needs of the data. As 2 T_i T_k = T_(i+k) + T_|i-k|, each entry of the
/// normal matrix is the mean of four of `weights`.
struct Sums {
  Sums(Interval across, Interval down, double above, Degrees most, int precision)
      : x(across),
        y(down),
        base(above),
        words(precision),
        weights(2 * most.y + 1, 2 * most.x + 1),
        heights(most.y + 1, most.x + 1) {}

  [[nodiscard]] Degrees degrees() const { return {heights.columns() - 1, heights.rows() - 1}; }
  [[nodiscard]] QuadDouble total_weight() const { return weights[0].get(0); }
  /// Of the heights, about their mean.
  [[nodiscard]] double variance() const;

  Interval x;
  Interval y;
  double base;
  int words;                  ///< In which it was added up.
  MultiDoubleMatrix weights;  ///< [l][k]: the sum of w T_k(u) T_l(v).
  MultiDoubleMatrix heights;  ///< The same with w (z - base).
  QuadDouble squares;         ///< Of w (z - base)^2.
  std::size_t count = 0;
  bool is_separable = false;  ///< The data is a full grid without weights.
  std::string crs;
  Units units;
  std::shared_ptr<const Outline> outline;  ///< Only of sums that are saved.
};

/// In one word it is the work of any device; in more, of the CPU.
Sums add_up(const Observations& data, const Reweighting& reweighting, Degrees degrees, int words,
            Job& job);

/// On axes that cover all the parts, up to the least of their degrees. Throws if their coordinates
/// differ.
Sums merge(std::vector<Sums> parts, Job& job);

}  // namespace inspan
