#pragma once

#include <vector>

#include "ops/card/straights.h"

namespace inspan {

/// What a card may look like.
struct CardShape {
  double least_area = 0;  ///< Pixels.
  double most_aspect = 1;

  [[nodiscard]] double shortest_side() const { return 0.8 * std::sqrt(least_area / most_aspect); }
  /// Whether a clockwise quad could be such a rectangle, seen in perspective.
  [[nodiscard]] bool fits(const Quad& quad) const;
};

/// The likeliest clockwise quads that four of the lines enclose.
std::vector<Quad> enclosed_quads(const std::vector<EdgeLine>& lines, const CardShape& shape,
                                 const Shades& shades, Job& job);

}  // namespace inspan
