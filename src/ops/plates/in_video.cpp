#include "ops/plates/in_video.h"

#include "image/grey.h"
#include "ops/plates/track_voter.h"
#include "video/scene_cuts.h"
#include "video/search.h"

namespace inspan {

PlatesResult plates_in_video(const VideoInput& video, const PlatesParameters& parameters,
                             Job& job) {
  const std::unique_ptr<PlateReader> reader = plate_reader(parameters, job);
  TrackVoter voter(video, parameters);
  SceneCuts cuts(parameters.cut_threshold);
  const auto work = [&](const Frame& frame, const Array& image, std::size_t turn, Job& own) {
    const Array image8 = visible(image);
    const Array grey = to_grey(image8, own);
    const std::vector<Observation> observations = reader->read(image8, grey, own, turn);
    return
        [&, observations,
         seen = PlateFrame{frame.index, frame.time, plates_of(observations), frame.file, frame.gap},
         thumbnail = Thumbnail(grey),
         picture = video.on_picture ? with_plates(image, observations, parameters.picture_size,
                                                  Overlay::Of::film, own)
                                    : Array(),
         crops = video.on_crops ? straightened(image, observations, own) : std::vector<Array>()] {
          if (video.on_picture) video.on_picture(picture, seen.time);
          if (video.on_crops) video.on_crops(crops, seen.index);
          voter.add(seen, observations, cuts.begins_scene(thumbnail) || seen.gap > 0);
        };
  };
  PlatesResult result =
      search_video(video, parameters, work, [&] { return std::move(voter).finish(); }, job);
  result.reader = reader->name();
  return result;
}

}  // namespace inspan
