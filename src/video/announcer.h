#pragma once

#include <optional>
#include <vector>

#include "inspan/tracks.h"

namespace inspan {

/// Tells of a track when it starts: at the frame that makes it long enough to be kept.
class Announcer {
 public:
  Announcer(bool is_on, std::int64_t min_length) : is_on_(is_on), min_length_(min_length) {}

  /// After each frame has been settled.
  [[nodiscard]] std::vector<Track> started(const Tracker& tracker, std::int64_t index) const {
    if (!is_on_) return {};
    std::vector<Track> tracks = tracker.open_tracks();
    std::erase_if(tracks, [&](const Track& track) {
      return track.count != min_length_ || track.last_index != index;
    });
    for (Track& track : tracks) track.ended = false;
    return tracks;
  }

  /// For Track::ended.
  [[nodiscard]] std::optional<bool> at_end() const {
    return is_on_ ? std::optional(true) : std::nullopt;
  }

 private:
  bool is_on_;
  std::int64_t min_length_;
};

}  // namespace inspan
