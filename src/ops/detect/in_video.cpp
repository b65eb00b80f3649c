#include "ops/detect/in_video.h"

#include <array>

#include "core/fail.h"
#include "ops/detect/finder.h"
#include "ops/detect/marks.h"
#include "ops/image/grey.h"
#include "ops/video/frame_pool.h"
#include "ops/video/scene_cuts.h"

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

void check(const Footage& footage, const DetectParameters& parameters) {
  if (parameters.end && *parameters.end <= parameters.start) {
    fail(ErrorCode::invalid_argument, "end ({}) must be after start ({})", *parameters.end,
         parameters.start);
  }
  if ((parameters.picture && !footage.on_picture) || (parameters.blurred && !footage.on_blurred) ||
      (parameters.crops && !footage.on_crops)) {
    fail(ErrorCode::invalid_argument,
         "for a video, picture, blurred and crops are only written to files, and need their names");
  }
}

}  // namespace

DetectResult detect_in_video(const Footage& footage, const DetectParameters& parameters, Job& job) {
  check(footage, parameters);
  if (parameters.live) footage.source->is_live = *parameters.live;
  Finder finder(parameters);
  Collector collector(footage, parameters, job);
  const FrameChoice choice{static_cast<std::size_t>(parameters.workers.value_or(job.threads())),
                           parameters.stride, parameters.start, parameters.end};
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array grey = visible_grey(image, own);
    DetectedFrame found{frame.index, frame.time, finder.find(grey, own, turn), false, frame.file};
    return [&, found = std::move(found), thumbnail = Thumbnail(grey),
            kept = collector.needs_images() ? image : Array()] {
      collector.add(found, thumbnail, kept);
    };
  };
  const FrameCounts counts = work_through(*footage.source, choice, work, job);

  DetectResult result = std::move(collector).finish();
  result.complete = !footage.source->is_damaged;
  result.processed = counts.processed;
  result.dropped = counts.dropped;
  if (counts.processed == 0) job.warn("no readable frame lies in the chosen range of time");
  if (counts.dropped > 0) {
    job.warn(fmt::format("{} frames of the live source were dropped to keep up", counts.dropped));
  }
  if (footage.on_end) footage.on_end();
  return result;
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
  const auto [x, y, width, height] = track.best.box;
  return {
      {"first_time", track.first_time}, {"last_time", track.last_time},
      {"count", track.count},           {"box", Array::copy(std::array{x, y, width, height}, {4})},
      {"score", track.best.score},      {"votes", std::int64_t{track.best.votes}},
      {"best_time", track.best_time},   {"first_index", track.first_index},
      {"last_index", track.last_index}, {"best_index", track.best_index}};
}

}  // namespace inspan
