#pragma once

#include "ops/plates/reader.h"
#include "video/video_input.h"

namespace inspan {

/// Takes a video's frames in order, and lets those of each track vote on its text.
class TrackVoter {
 public:
  TrackVoter(const VideoInput& video, const PlatesParameters& parameters)
      : video_(video),
        formats_(parameters.formats),
        tracker_({parameters.max_gap, parameters.min_length, 0.15}) {}

  void add(PlateFrame frame, const std::vector<Observation>& observations, bool is_cut);
  PlatesResult finish() &&;

 private:
  struct TrackVotes {
    Votes votes;
    Plate clearest;
  };

  void close(const std::vector<Track>& ended);

  const VideoInput& video_;
  PlateFormats formats_;
  Tracker tracker_;
  std::int64_t previous_index_ = -1;
  std::map<std::int64_t, TrackVotes> open_;  // By the track's number.
  std::vector<PlateFrame> frames_;
  std::vector<PlateTrack> tracks_;
};

}  // namespace inspan
