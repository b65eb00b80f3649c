#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/job.h"
#include "inspan/detect.h"

namespace inspan {

/// Finds objects in any number of images, with one choice of parameters. Any thread may call it.
class Detector {
 public:
  Detector() = default;
  Detector(const Detector&) = delete;
  Detector& operator=(const Detector&) = delete;
  virtual ~Detector() = default;

  /// A network sees colour, and labels what it finds. A cascade takes only grey.
  [[nodiscard]] virtual bool is_network() const = 0;
  /// In 8-bit pixels; the best first. A frame of a video has a `turn`.
  virtual std::vector<Detection> find(const Array& image8, Job& job,
                                      std::optional<std::size_t> turn) = 0;
};

/// The part of the image in `roi`, or all. Throws if that is empty.
Box region_of(const Array& image, const std::optional<Box>& roi);
/// Throws if min_size is larger than max_size.
void check_sizes(const DetectParameters& parameters);
/// Most votes first, then the highest score.
void sort_detections(std::vector<Detection>& found);

/// The columns of results: boxes (int32, four for each), scores (float64) and votes (int32).
struct DetectionArrays {
  explicit DetectionArrays(const std::vector<Detection>& found);

  Array boxes;
  Array scores;
  Array votes;
  std::vector<std::string> labels;
};

}  // namespace inspan
