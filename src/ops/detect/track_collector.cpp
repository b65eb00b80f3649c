#include "ops/detect/track_collector.h"

#include "ops/detect/in_video.h"
#include "ops/detect/marks.h"

namespace inspan {

void TrackCollector::add(DetectedFrame frame, const Array& image) {
  const ProfileScope scope(job_.profiler(), "collect");
  tracker_.add(frame);
  keep(tracker_.settle(frame.index + 1));
  std::vector<Track> started = announcer_.started(tracker_, frame.index);
  if (video_.on_tracks && !started.empty()) video_.on_tracks(RecordsOf<Track>(std::move(started)));

  if (video_.on_picture)
    video_.on_picture(with_outlines(image, frame.found, picture_size_, Overlay::Of::film, job_),
                      frame.time);
  if (video_.on_crops) video_.on_crops(crops_of(image, boxes_of(frame.found)), frame.index);
  if (video_.on_frames) {
    video_.on_frames(RecordsOf<DetectedFrame>({std::move(frame)}));
  } else {
    frames_.push_back(std::move(frame));
  }
}

DetectResult TrackCollector::finish() && {
  keep(tracker_.finish());
  sort_tracks(tracks_);
  DetectResult result;
  if (!video_.on_frames) result.frames = std::move(frames_);
  result.tracks = std::move(tracks_);
  return result;
}

void TrackCollector::keep(std::vector<Track> ended) {
  for (Track& track : ended) track.ended = announcer_.at_end();
  tracks_.insert(tracks_.end(), ended.begin(), ended.end());
  if (video_.on_tracks && !ended.empty()) video_.on_tracks(RecordsOf<Track>(std::move(ended)));
}

}  // namespace inspan
