#pragma once

#include "inspan/detect.h"
#include "video/announcer.h"
#include "video/search.h"

namespace inspan {

/// Takes a video's frames in order, and gives its tracks and pictures to the video's hooks.
class TrackCollector {
 public:
  TrackCollector(const VideoInput& video, const DetectParameters& parameters, Job& job)
      : video_(video),
        job_(job),
        picture_size_(parameters.picture_size),
        tracker_({parameters.max_gap, parameters.min_length, parameters.min_overlap}),
        announcer_(announces(video, parameters), parameters.min_length) {}

  [[nodiscard]] bool needs_images() const { return video_.on_picture || video_.on_crops; }

  void add(DetectedFrame frame, const Array& image = {});
  DetectResult finish() &&;

 private:
  void keep(std::vector<Track> ended);

  const VideoInput& video_;
  Job& job_;
  std::optional<Size> picture_size_;
  Tracker tracker_;
  Announcer announcer_;
  std::vector<DetectedFrame> frames_;
  std::vector<Track> tracks_;
};

}  // namespace inspan
