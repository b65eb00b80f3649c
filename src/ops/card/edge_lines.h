#pragma once

#include <vector>

#include "core/job.h"
#include "ops/card/pixel_sampler.h"

namespace inspan {

/// A line across the whole image, with where along it an edge runs.
class EdgeLine {
 public:
  /// Of steps with an edge, and of those that also have plain colour on that side.
  struct Counts {
    float edged = 0;
    float plain_right = 0;
    float plain_left = 0;
  };

  /// `pixels` are as EdgeDirections::follow gives them.
  EdgeLine(const Line& along, const std::vector<int>& pixels, const PixelSampler& sampler);

  [[nodiscard]] const Counts& before(double place) const;

  Line line;

 private:
  std::vector<Counts> counts_;
};

/// The lines that hold a straight stretch of edge. It is a Hough transform in
/// which an edge pixel votes only near its own direction, so that texture casts few votes. The
/// image's diagonal is below 4096.
std::vector<EdgeLine> find_edge_lines(const Array& edges, const Array& smooth,
                                      const PixelSampler& sampler, double shortest, Job& job);

}  // namespace inspan
