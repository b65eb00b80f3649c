#include "ops/plates/in_video.h"

#include <algorithm>
#include <tuple>

#include "ops/image/grey.h"
#include "ops/plates/plates.h"
#include "ops/plates/reader.h"
#include "ops/video/scene_cuts.h"
#include "ops/video/search.h"

namespace inspan {
namespace {

/// A plate is flat, and may move by its own height from one frame to the next.
Box square_around(const Box& box) {
  return {box.x, box.y + (box.height - box.width) / 2, box.width, box.width};
}

/// Takes the frames in order, and lets those of each track vote on its text.
class Ballots {
 public:
  Ballots(const Footage& footage, const PlatesParameters& parameters, const PlateFormats& formats)
      : footage_(footage),
        formats_(formats),
        cut_threshold_(parameters.cut_threshold),
        tracker_({parameters.max_gap, parameters.min_length, 0.15}) {}

  void add(PlateFrame frame, const std::vector<Sighting>& sightings, const Thumbnail& thumbnail) {
    DetectedFrame seen{.index = frame.index,
                       .time = frame.time,
                       .cut = before_ && thumbnail.change_from(*before_) > cut_threshold_};
    before_ = thumbnail;
    for (const Sighting& one : sightings)
      seen.found.push_back({square_around(one.plate.box), one.plate.confidence});
    tracker_.add(seen);
    close(tracker_.settle(frame.index + 1));

    std::map<std::int64_t, Ballot> still_open;
    const std::vector<Box> boxes = tracker_.open_boxes();
    for (std::size_t at = 0; const Track& track : tracker_.open_tracks()) {
      Ballot& ballot = still_open[track.number] = std::move(open_[track.number]);
      const auto own = std::ranges::find(seen.found, boxes[at++], &Detection::box);
      if (track.last_index != frame.index) continue;
      const Sighting& sighting = sightings.at(static_cast<std::size_t>(own - seen.found.begin()));
      ballot.votes.add(sighting.votes);
      if (track.best_index == frame.index) ballot.clearest = sighting.plate;
    }
    open_ = std::move(still_open);

    if (footage_.on_frames) {
      footage_.on_frames(RecordsOf<PlateFrame>({std::move(frame)}));
    } else {
      frames_.push_back(std::move(frame));
    }
  }

  PlatesResult finish() && {
    close(tracker_.finish());
    std::ranges::stable_sort(tracks_, {}, [](const PlateTrack& track) {
      return std::tuple(track.first_time, track.plate.box.x, track.plate.box.y);
    });
    PlatesResult result;
    for (const PlateTrack& track : tracks_) result.plates.push_back(track.plate);
    if (!footage_.on_frames) result.frames = std::move(frames_);
    result.tracks = std::move(tracks_);
    return result;
  }

 private:
  struct Ballot {
    Votes votes;
    Plate clearest;
  };

  void close(const std::vector<Track>& ended) {
    std::vector<PlateTrack> read;
    for (const Track& track : ended) {
      const auto& [votes, clearest] = open_.at(track.number);
      const Spelling spelling =
          formats_.spell(votes).value_or(Spelling{clearest.text, clearest.confidence});
      read.push_back({{clearest.box, spelling.text, spelling.confidence},
                      track.first_time,
                      track.last_time,
                      track.best_time,
                      track.count});
    }
    tracks_.insert(tracks_.end(), read.begin(), read.end());
    if (footage_.on_tracks && !read.empty())
      footage_.on_tracks(RecordsOf<PlateTrack>(std::move(read)));
  }

  const Footage& footage_;
  const PlateFormats& formats_;
  double cut_threshold_;
  Tracker tracker_;
  std::optional<Thumbnail> before_;
  std::map<std::int64_t, Ballot> open_;  // By the track's number.
  std::vector<PlateFrame> frames_;
  std::vector<PlateTrack> tracks_;
};

}  // namespace

PlatesResult plates_in_video(const Footage& footage, const PlatesParameters& parameters, Job& job) {
  PlateReader reader(parameters);
  Ballots ballots(footage, parameters, reader.formats());
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array grey = visible_grey(image, own);
    const std::vector<Sighting> sightings = reader.read(grey, own, turn);
    return
        [&, sightings, seen = PlateFrame{frame.index, frame.time, plates_of(sightings), frame.file},
         thumbnail = Thumbnail(grey),
         picture = footage.on_picture ? with_plates(image, sightings) : Array(),
         crops = footage.on_crops ? straightened(image, sightings, own) : std::vector<Array>()] {
          if (footage.on_picture) footage.on_picture(picture, seen.time);
          if (footage.on_crops) footage.on_crops(crops, seen.index);
          ballots.add(seen, sightings, thumbnail);
        };
  };
  return search_video(footage, parameters, work, [&] { return std::move(ballots).finish(); }, job);
}

}  // namespace inspan
