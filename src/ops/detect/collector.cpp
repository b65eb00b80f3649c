#include "ops/detect/collector.h"

#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"

namespace inspan {

void Collector::add(DetectedFrame frame, const Array& image) {
  const Layer layer(job_.profiler(), "collect");
  tracker_.add(frame);
  keep(tracker_.settle(frame.index + 1));

  const std::vector<Box> boxes = boxes_of(frame.found);
  if (footage_.on_picture) footage_.on_picture(with_outlines(image, boxes), frame.time);
  // A face that one frame misses stays hidden where it last was.
  if (footage_.on_blurred) footage_.on_blurred(with_blur(image, tracker_.open_boxes()), frame.time);
  if (footage_.on_crops) footage_.on_crops(crops_of(image, boxes), frame.index);
  if (footage_.on_frames) {
    footage_.on_frames(RecordsOf<DetectedFrame>({std::move(frame)}));
  } else {
    frames_.push_back(std::move(frame));
  }
}

DetectResult Collector::finish() && {
  keep(tracker_.finish());
  sort_tracks(tracks_);
  DetectResult result;
  if (!footage_.on_frames) result.frames = std::move(frames_);
  result.tracks = std::move(tracks_);
  return result;
}

void Collector::keep(std::vector<Track> ended) {
  tracks_.insert(tracks_.end(), ended.begin(), ended.end());
  if (footage_.on_tracks && !ended.empty()) footage_.on_tracks(RecordsOf<Track>(std::move(ended)));
}

}  // namespace inspan
