#include "ops/plates/track_voter.h"

#include <algorithm>
#include <tuple>

#include "ops/plates/plates.h"

namespace inspan {
namespace {

/// By the signs that they have in the same order. The next car stops where the last one did, so
/// more must agree after a gap.
bool may_be_one_plate(std::string_view one, std::string_view other, bool is_after_gap) {
  std::vector<std::size_t> shared(other.size() + 1);
  for (const char sign : one) {
    for (std::size_t at = 1, diagonal = 0; at < shared.size(); ++at)
      diagonal = std::exchange(
          shared[at], sign == other[at - 1] ? diagonal + 1 : std::max(shared[at], shared[at - 1]));
  }
  const std::size_t shorter = std::min(one.size(), other.size());
  return is_after_gap ? 3 * shared.back() >= 2 * shorter : 2 * shared.back() >= shorter;
}

/// A plate is flat, and may move by its own height from one frame to the next.
Box square_around(const Box& box) {
  return {box.x, box.y + (box.height - box.width) / 2, box.width, box.width};
}

}  // namespace

void TrackVoter::add(PlateFrame frame, const std::vector<Observation>& observations, bool is_cut) {
  DetectedFrame seen{.index = frame.index, .time = frame.time, .cut = is_cut};
  for (const Observation& one : observations)
    seen.found.push_back({square_around(one.plate.box), one.plate.confidence});
  tracker_.admits = [&](const Track& track, std::size_t box) {
    const TrackVotes& own = open_.at(track.number);
    const std::string text =
        formats_.decode(own.votes).value_or(DecodedText{own.clearest.text}).text;
    return may_be_one_plate(text, observations[box].plate.text,
                            track.last_index != previous_index_);
  };
  tracker_.add(seen);
  close(tracker_.settle(frame.index + 1));
  tracker_.admits = nullptr;
  previous_index_ = frame.index;

  std::map<std::int64_t, TrackVotes> still_open;
  const std::vector<Box> boxes = tracker_.open_boxes();
  for (std::size_t at = 0; const Track& track : tracker_.open_tracks()) {
    TrackVotes& track_votes = still_open[track.number] = std::move(open_[track.number]);
    const auto own = std::ranges::find(seen.found, boxes[at++], &Detection::box);
    if (track.last_index != frame.index) continue;
    const Observation& observation =
        observations.at(static_cast<std::size_t>(own - seen.found.begin()));
    track_votes.votes.add(observation.votes);
    if (track.best_index == frame.index) track_votes.clearest = observation.plate;
  }
  open_ = std::move(still_open);
  report(announcer_.started(tracker_, frame.index));

  if (video_.on_frames) {
    video_.on_frames(RecordsOf<PlateFrame>({std::move(frame)}));
  } else {
    frames_.push_back(std::move(frame));
  }
}

PlatesResult TrackVoter::finish() && {
  close(tracker_.finish());
  std::ranges::stable_sort(tracks_, {}, [](const PlateTrack& track) {
    return std::tuple(track.first_time, track.plate.box.x, track.plate.box.y);
  });
  PlatesResult result;
  for (const PlateTrack& track : tracks_) result.plates.push_back(track.plate);
  if (!video_.on_frames) result.frames = std::move(frames_);
  result.tracks = std::move(tracks_);
  return result;
}

void TrackVoter::close(std::vector<Track> ended) {
  for (Track& track : ended) track.ended = announcer_.at_end();
  std::ranges::move(report(ended), std::back_inserter(tracks_));
}

std::vector<PlateTrack> TrackVoter::report(const std::vector<Track>& tracks) const {
  std::vector<PlateTrack> read;
  for (const Track& track : tracks) {
    const auto& [votes, clearest] = open_.at(track.number);
    const DecodedText decoded =
        formats_.decode(votes).value_or(DecodedText{clearest.text, clearest.confidence});
    read.push_back({{clearest.box, decoded.text, decoded.confidence},
                    track.first_time,
                    track.last_time,
                    track.best_time,
                    track.count,
                    track.number,
                    track.ended});
  }
  if (video_.on_tracks && !read.empty()) video_.on_tracks(RecordsOf<PlateTrack>(read));
  return read;
}

}  // namespace inspan
