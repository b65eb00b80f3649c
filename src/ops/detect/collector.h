#pragma once

#include "inspan/detect.h"
#include "ops/video/footage.h"

namespace inspan {

/// Takes a video's frames in order, and gives its tracks and pictures to the footage's hooks.
class Collector {
 public:
  Collector(const Footage& footage, const DetectParameters& parameters, Job& job)
      : footage_(footage),
        job_(job),
        tracker_({parameters.max_gap, parameters.min_length, parameters.min_overlap}) {}

  [[nodiscard]] bool needs_images() const {
    return footage_.on_picture || footage_.on_blurred || footage_.on_crops;
  }

  void add(DetectedFrame frame, const Array& image = {});
  DetectResult finish() &&;

 private:
  void keep(std::vector<Track> ended);

  const Footage& footage_;
  Job& job_;
  Tracker tracker_;
  std::vector<DetectedFrame> frames_;
  std::vector<Track> tracks_;
};

}  // namespace inspan
