#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/job.h"
#include "image/cascade/pyramid.h"
#include "inspan/detect.h"

namespace inspan {

/// The part of the image in `roi`, or all. Throws if that is empty.
Box region_of(const Array& grey, const std::optional<Box>& roi);

/// Finds objects in any number of images, with one choice of parameters. Any thread may call it.
class CascadeDetector {
 public:
  /// Throws if the cascade cannot be loaded or the parameters contradict each other.
  explicit CascadeDetector(const DetectParameters& parameters);

  /// In 8-bit grey pixels; most votes first. A frame of a video has a `turn`.
  std::vector<Detection> find(const Array& grey, Job& job, std::optional<std::size_t> turn = {});

 private:
  std::shared_ptr<const Pyramid> pyramid_for(Size size, Job& job);

  const DetectParameters& parameters_;
  Cascade cascade_;
  std::mutex mutex_;
  Size last_size_;
  std::shared_ptr<const Pyramid> last_pyramid_;
};

/// The columns of results: boxes (int32, four for each), scores (float64) and votes (int32).
struct DetectionArrays {
  explicit DetectionArrays(const std::vector<Detection>& found);

  Array boxes;
  Array scores;
  Array votes;
};

}  // namespace inspan
