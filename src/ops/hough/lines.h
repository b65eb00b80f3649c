#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "draw/canvas.h"
#include "ops/hough/hough_space.h"
#include "ops/hough/peaks.h"

namespace inspan {

/// The points where x cos(theta) + y sin(theta) = rho.
struct PolarLine {
  double rho = 0;
  double theta = 0;
  double cosine = 0;
  double sine = 0;
  std::int32_t votes = 0;
  Point from;  ///< Where it meets the image's border; `from` is the left or upper end.
  Point to;
};

/// Turns the peaks of one transform into lines.
class LineMaker {
 public:
  explicit LineMaker(const HoughSpace& space);
  [[nodiscard]] PolarLine operator()(const Peak& peak) const;

 private:
  const HoughSpace& space_;
  std::vector<Point> normals_;
};

struct MergeRule {
  double distance = 0;  ///< Pixels.
  double angle = 0;     ///< Radians.
};

/// Drops each peak that repeats a stronger one, and stops when `most` are kept. Within the
/// rule's angle, across the seam at 180 degrees too, a line repeats another if it stays within the
/// rule's distance of it all across the image, or if it comes that near and has no more votes
/// than crossing it would give.
std::vector<Peak> merge_peaks(const HoughSpace& space, const std::vector<Peak>& peaks,
                              const MergeRule& rule, std::size_t most, Job& job);

}  // namespace inspan
