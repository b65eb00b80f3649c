#pragma once

#include <vector>

#include "ops/card/edge_lines.h"

namespace inspan {

/// What a card may look like.
struct CardShape {
  double min_area = 0;  ///< Pixels.
  double max_aspect = 1;

  [[nodiscard]] double shortest_side() const { return 0.8 * std::sqrt(min_area / max_aspect); }
  /// Whether a clockwise quad could be such a rectangle, seen in perspective.
  [[nodiscard]] bool fits(const Quad& quad) const;
};

/// The likeliest clockwise quads that four of the lines enclose.
std::vector<Quad> enclosed_quads(const std::vector<EdgeLine>& lines, const CardShape& shape,
                                 const PixelSampler& sampler, Job& job);

}  // namespace inspan
