#include "ops/plates/in_video.h"

#include "ops/image/grey.h"
#include "ops/plates/ballots.h"
#include "ops/video/scene_cuts.h"
#include "ops/video/search.h"

namespace inspan {

PlatesResult plates_in_video(const Footage& footage, const PlatesParameters& parameters, Job& job) {
  PlateReader reader(parameters);
  Ballots ballots(footage, parameters);
  SceneCuts cuts(parameters.cut_threshold);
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
          ballots.add(seen, sightings, cuts.begins_scene(thumbnail));
        };
  };
  return search_video(footage, parameters, work, [&] { return std::move(ballots).finish(); }, job);
}

}  // namespace inspan
