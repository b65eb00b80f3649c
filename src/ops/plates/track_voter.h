#pragma once

#include "ops/plates/reader.h"
#include "video/announcer.h"
#include "video/search.h"

namespace inspan {

/// Takes a video's frames in order, and lets those of each track vote on its text.
class TrackVoter {
 public:
  TrackVoter(const VideoInput& video, const PlatesParameters& parameters)
      : video_(video),
        formats_(parameters.formats),
        tracker_({parameters.max_gap, parameters.min_length, 0.15}),
        announcer_(announces(video, parameters), parameters.min_length) {}

  void add(PlateFrame frame, const std::vector<Observation>& observations, bool is_cut);
  PlatesResult finish() &&;

 private:
  struct TrackVotes {
    Votes votes;
    Plate clearest;
  };

  /// Gives them to the hook too.
  std::vector<PlateTrack> report(const std::vector<Track>& tracks) const;
  void close(std::vector<Track> ended);

  const VideoInput& video_;
  PlateFormats formats_;
  Tracker tracker_;
  Announcer announcer_;
  std::int64_t previous_index_ = -1;
  std::map<std::int64_t, TrackVotes> open_;  // By the track's number.
  std::vector<PlateFrame> frames_;
  std::vector<PlateTrack> tracks_;
};

}  // namespace inspan
