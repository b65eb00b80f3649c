#include "ops/detect/in_video.h"

#include "core/boxes.h"
#include "core/fail.h"
#include "image/grey.h"
#include "ops/detect/choice.h"
#include "ops/detect/concealer.h"
#include "ops/detect/track_collector.h"
#include "video/scene_cuts.h"
#include "video/search.h"

namespace inspan {

DetectResult detect_in_video(const VideoInput& video, const DetectParameters& parameters,
                             Job& job) {
  if (parameters.blurred && !video.on_blurred)
    fail(ErrorCode::invalid_argument, kPicturesNeedNames);
  const std::unique_ptr<Detector> detector = detector_for(parameters);
  TrackCollector collector(video, parameters, job);
  Concealer concealer(parameters, video.on_blurred);
  SceneCuts cuts(parameters.cut_threshold);
  SceneCuts cuts_of_film(parameters.cut_threshold);
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array grey = visible_grey(image, own);
    DetectedFrame found{frame.index,
                        frame.time,
                        detector->find(detector->is_network() ? visible(image) : grey, own, turn),
                        false,
                        frame.file,
                        frame.gap,
                        detector->is_network()};
    return [&, found = std::move(found), thumbnail = Thumbnail(grey), is_chosen = frame.is_chosen,
            kept = collector.needs_images() || video.on_blurred ? image : Array()]() mutable {
      if (video.on_blurred) {
        found.cut = cuts_of_film.begins_scene(thumbnail);
        concealer.add(found, kept);
      }
      if (!is_chosen) return;
      found.cut = cuts.begins_scene(thumbnail) || found.gap > 0;
      collector.add(std::move(found), kept);
    };
  };
  const auto finish = [&] {
    concealer.finish();
    return std::move(collector).finish();
  };
  return search_video(video, parameters, work, finish, job);
}

Values fields_of(const DetectedFrame& frame) {
  const DetectionArrays found(frame.found);
  return {{"index", frame.index},
          {"time", frame.time},
          {"boxes", found.boxes},
          {"scores", found.scores},
          {"votes", found.votes},
          {"cut", frame.cut},
          {"file", frame.file.empty() ? Value() : frame.file},
          {"gap", frame.gap ? *frame.gap : Value()},
          {"labels", frame.has_labels ? found.labels : Value()}};
}

Values fields_of(const Track& track) {
  return {{"first_time", track.first_time},
          {"last_time", track.last_time},
          {"count", track.count},
          {"box", array_of(track.best.box)},
          {"score", track.best.score},
          {"votes", std::int64_t{track.best.votes}},
          {"best_time", track.best_time},
          {"first_index", track.first_index},
          {"last_index", track.last_index},
          {"best_index", track.best_index},
          {"label", track.best.label.empty() ? Value() : track.best.label},
          {"number", track.ended ? track.number : Value()},
          {"ended", track.ended ? *track.ended : Value()}};
}

}  // namespace inspan
