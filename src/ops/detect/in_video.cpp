#include "ops/detect/in_video.h"

#include "core/fail.h"
#include "ops/detect/finder.h"
#include "ops/detect/marks.h"
#include "ops/image/boxes.h"
#include "ops/image/grey.h"
#include "ops/video/scene_cuts.h"
#include "ops/video/search.h"

namespace inspan {
namespace {

/// Takes the frames in order.
class Collector {
 public:
  Collector(const Footage& footage, const DetectParameters& parameters, Job& job)
      : footage_(footage),
        job_(job),
        cut_threshold_(parameters.cut_threshold),
        tracker_({parameters.max_gap, parameters.min_length, parameters.min_overlap}) {}

  [[nodiscard]] bool needs_images() const {
    return footage_.on_picture || footage_.on_blurred || footage_.on_crops;
  }

  void add(DetectedFrame frame, const Thumbnail& thumbnail, const Array& image) {
    const Layer layer(job_.profiler(), "collect");
    frame.cut = before_ && thumbnail.change_from(*before_) > cut_threshold_;
    before_ = thumbnail;
    tracker_.add(frame);
    keep(tracker_.settle(frame.index + 1));

    const std::vector<Box> boxes = boxes_of(frame.found);
    if (footage_.on_picture) footage_.on_picture(with_outlines(image, boxes), frame.time);
    // A face that one frame misses stays hidden where it last was.
    if (footage_.on_blurred)
      footage_.on_blurred(with_blur(image, tracker_.open_boxes()), frame.time);
    if (footage_.on_crops) footage_.on_crops(crops_of(image, boxes), frame.index);
    if (footage_.on_frames) {
      footage_.on_frames(RecordsOf<DetectedFrame>({std::move(frame)}));
    } else {
      frames_.push_back(std::move(frame));
    }
  }

  DetectResult finish() && {
    keep(tracker_.finish());
    sort_tracks(tracks_);
    DetectResult result;
    if (!footage_.on_frames) result.frames = std::move(frames_);
    result.tracks = std::move(tracks_);
    return result;
  }

 private:
  void keep(std::vector<Track> ended) {
    tracks_.insert(tracks_.end(), ended.begin(), ended.end());
    if (footage_.on_tracks && !ended.empty())
      footage_.on_tracks(RecordsOf<Track>(std::move(ended)));
  }

  const Footage& footage_;
  Job& job_;
  double cut_threshold_;
  Tracker tracker_;
  std::optional<Thumbnail> before_;
  std::vector<DetectedFrame> frames_;
  std::vector<Track> tracks_;
};

}  // namespace

DetectResult detect_in_video(const Footage& footage, const DetectParameters& parameters, Job& job) {
  if (parameters.blurred && !footage.on_blurred)
    fail(ErrorCode::invalid_argument, kPicturesNeedNames);
  Finder finder(parameters);
  Collector collector(footage, parameters, job);
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array grey = visible_grey(image, own);
    DetectedFrame found{frame.index, frame.time, finder.find(grey, own, turn), false, frame.file};
    return [&, found = std::move(found), thumbnail = Thumbnail(grey),
            kept = collector.needs_images() ? image : Array()] {
      collector.add(found, thumbnail, kept);
    };
  };
  return search_video(
      footage, parameters, work, [&] { return std::move(collector).finish(); }, job);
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
