#include "ops/detect/track_collector.h"

#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"

namespace inspan {

void TrackCollector::add(DetectedFrame frame, const Array& image) {
  const ProfileScope scope(job_.profiler(), "collect");
  tracker_.add(frame);
  keep(tracker_.settle(frame.index + 1));

  const std::vector<Box> boxes = boxes_of(frame.found);
  if (video_.on_picture) video_.on_picture(with_outlines(image, boxes), frame.time);
  if (video_.on_blurred) concealer_.add(frame, image);
  if (video_.on_crops) video_.on_crops(crops_of(image, boxes), frame.index);
  if (video_.on_frames) {
    video_.on_frames(RecordsOf<DetectedFrame>({std::move(frame)}));
  } else {
    frames_.push_back(std::move(frame));
  }
}

DetectResult TrackCollector::finish() && {
  concealer_.finish();
  keep(tracker_.finish());
  sort_tracks(tracks_);
  DetectResult result;
  if (!video_.on_frames) result.frames = std::move(frames_);
  result.tracks = std::move(tracks_);
  return result;
}

void TrackCollector::keep(std::vector<Track> ended) {
  tracks_.insert(tracks_.end(), ended.begin(), ended.end());
  if (video_.on_tracks && !ended.empty()) video_.on_tracks(RecordsOf<Track>(std::move(ended)));
}

}  // namespace inspan
