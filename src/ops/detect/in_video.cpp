#include "ops/detect/in_video.h"

#include "core/boxes.h"
#include "core/fail.h"
#include "image/cascade/detector.h"
#include "image/grey.h"
#include "ops/detect/track_collector.h"
#include "video/scene_cuts.h"
#include "video/search.h"

namespace inspan {

DetectResult detect_in_video(const VideoInput& video, const DetectParameters& parameters,
                             Job& job) {
  if (parameters.blurred && !video.on_blurred)
    fail(ErrorCode::invalid_argument, kPicturesNeedNames);
  CascadeDetector detector(parameters);
  TrackCollector collector(video, parameters, job);
  SceneCuts cuts(parameters.cut_threshold);
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array grey = visible_grey(image, own);
    DetectedFrame found{frame.index, frame.time, detector.find(grey, own, turn), false, frame.file};
    return [&, found = std::move(found), thumbnail = Thumbnail(grey),
            kept = collector.needs_images() ? image : Array()]() mutable {
      found.cut = cuts.begins_scene(thumbnail);
      collector.add(std::move(found), kept);
    };
  };
  return search_video(video, parameters, work, [&] { return std::move(collector).finish(); }, job);
}

Values fields_of(const DetectedFrame& frame) {
  const DetectionArrays found(frame.found);
  return {{"index", frame.index},
          {"time", frame.time},
          {"boxes", found.boxes},
          {"scores", found.scores},
          {"votes", found.votes},
          {"cut", frame.cut},
          {"file", frame.file.empty() ? Value() : frame.file}};
}

Values fields_of(const Track& track) {
  return {{"first_time", track.first_time}, {"last_time", track.last_time},
          {"count", track.count},           {"box", array_of(track.best.box)},
          {"score", track.best.score},      {"votes", std::int64_t{track.best.votes}},
          {"best_time", track.best_time},   {"first_index", track.first_index},
          {"last_index", track.last_index}, {"best_index", track.best_index}};
}

}  // namespace inspan
