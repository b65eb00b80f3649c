#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "core/boxes.h"
#include "core/fail.h"
#include "inspan/tracks.h"
#include "video/video_input.h"

namespace inspan {
namespace {

void extend(Track& track, const DetectedFrame& frame, const Detection& seen) {
  if (track.count++ == 0 ||
      std::pair(seen.votes, seen.score) > std::pair(track.best.votes, track.best.score)) {
    track.best = seen;
    track.best_index = frame.index;
    track.best_time = frame.time;
  }
  track.last_index = frame.index;
  track.last_time = frame.time;
}

}  // namespace

Tracker::Tracker(TrackRules rules) : rules_(rules) {
  const bool is_valid = rules.max_gap >= 0 && rules.min_length >= 1 && rules.min_overlap > 0 &&
                        rules.min_overlap <= 1;
  if (!is_valid) {
    fail(ErrorCode::invalid_argument,
         "max_gap must be 0 or more, min_length 1 or more, and min_overlap above 0 and at most 1");
  }
}

void Tracker::add(DetectedFrame frame) {
  if (frame.index < 0 || frame.index == std::numeric_limits<std::int64_t>::max() ||
      !std::isfinite(frame.time)) {
    fail(ErrorCode::invalid_argument, "a frame cannot have the index {} and the time {}",
         frame.index, frame.time);
  }
  if (const std::int64_t index = frame.index; index >= settled_below_) {
    waiting_.try_emplace(index, std::move(frame));
  }
}

std::vector<Track> Tracker::settle(std::int64_t below_index) {
  std::vector<Track> ended;
  for (; !waiting_.empty() && waiting_.begin()->first < below_index;
       waiting_.erase(waiting_.begin())) {
    advance(waiting_.begin()->second, ended);
  }
  settled_below_ = std::max(settled_below_, below_index);
  sort_tracks(ended);
  return ended;
}

std::vector<Track> Tracker::finish() {
  std::vector<Track> ended = settle(std::numeric_limits<std::int64_t>::max());
  close(0, ended);
  sort_tracks(ended);
  return ended;
}

std::vector<Box> Tracker::open_boxes() const {
  std::vector<Box> boxes(open_.size());
  std::ranges::transform(open_, boxes.begin(), &Open::latest);
  return boxes;
}

std::vector<Track> Tracker::open_tracks() const {
  std::vector<Track> tracks(open_.size());
  std::ranges::transform(open_, tracks.begin(), &Open::track);
  return tracks;
}

void Tracker::close(std::size_t from, std::vector<Track>& ended) {
  for (std::size_t at = from; at < open_.size(); ++at) {
    if (open_[at].track.count >= rules_.min_length) ended.push_back(open_[at].track);
  }
  open_.resize(from);
}

void Tracker::advance(const DetectedFrame& frame, std::vector<Track>& ended) {
  // A track that the frame before showed has no gap, however far apart the two frames are.
  const auto over = std::ranges::stable_partition(open_, [&](const Open& open) {
    return !frame.cut && (open.track.last_index == previous_index_ ||
                          frame.time - open.track.last_time <= rules_.max_gap + kTimeSlack);
  });
  close(open_.size() - over.size(), ended);
  previous_index_ = frame.index;

  // The pairs that overlap most are matched first.
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t track = 0; track < open_.size(); ++track) {
    for (std::size_t box = 0; box < frame.found.size(); ++box) {
      const double shared = overlap_of(open_[track].latest, frame.found[box].box);
      if (shared >= rules_.min_overlap && open_[track].track.best.label == frame.found[box].label &&
          (!admits || admits(open_[track].track, box)))
        pairs.emplace_back(-shared, track, box);
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_matched(frame.found.size());
  for (const auto& [order, track, box] : pairs) {
    Open& open = open_[track];
    if (is_matched[box] || open.track.last_index == frame.index) continue;
    is_matched[box] = true;
    extend(open.track, frame, frame.found[box]);
    open.latest = frame.found[box].box;
  }
  for (std::size_t box = 0; box < frame.found.size(); ++box) {
    if (is_matched[box]) continue;
    Open& open = open_.emplace_back(Open{{}, frame.found[box].box});
    open.track.number = begun_++;
    open.track.first_index = frame.index;
    open.track.first_time = frame.time;
    extend(open.track, frame, frame.found[box]);
  }
}

void sort_tracks(std::vector<Track>& tracks) {
  std::ranges::sort(tracks, {}, [](const Track& track) {
    const auto [x, y, width, height] = track.best.box;
    return std::tuple(track.first_index, x, y, width, height, track.best_index, track.last_index,
                      track.count);
  });
}

}  // namespace inspan
