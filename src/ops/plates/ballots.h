#pragma once

#include "ops/plates/reader.h"
#include "ops/video/footage.h"

namespace inspan {

/// Takes a video's frames in order, and lets those of each track vote on its text.
class Ballots {
 public:
  Ballots(const Footage& footage, const PlatesParameters& parameters)
      : footage_(footage),
        formats_(parameters.formats),
        tracker_({parameters.max_gap, parameters.min_length, 0.15}) {}

  void add(PlateFrame frame, const std::vector<Sighting>& sightings, bool is_cut);
  PlatesResult finish() &&;

 private:
  struct Ballot {
    Votes votes;
    Plate clearest;
  };

  void close(const std::vector<Track>& ended);

  const Footage& footage_;
  PlateFormats formats_;
  Tracker tracker_;
  std::map<std::int64_t, Ballot> open_;  // By the track's number.
  std::vector<PlateFrame> frames_;
  std::vector<PlateTrack> tracks_;
};

}  // namespace inspan
