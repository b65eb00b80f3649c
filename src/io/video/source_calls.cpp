// The C++ calls for a source that must be opened, which an operation's own layer cannot do.

#include "core/fail.h"
#include "io/video/sources.h"
#include "ops/detect/detect.h"
#include "ops/detect/in_video.h"
#include "ops/plates/plates.h"

namespace inspan {
namespace {

template <class Row>
std::function<void(const Records&)> for_each_row(const std::function<void(const Row&)>& take) {
  if (!take) return {};
  return [&take](const Records& records) {
    for (const Row& row : RecordsOf<Row>::in(records)) take(row);
  };
}

/// What adds the source to the arguments. Empty paths ask for nothing.
template <class Outputs>
std::function<void(Values&, Job&)> opener(const Operation& operation, const std::string& source,
                                          PicturePaths pictures, const Outputs& outputs) {
  std::erase_if(pictures, [](const auto& picture) { return picture.second.empty(); });
  require_separate(all_of(pictures), {source});
  return [&, pictures](Values& arguments, Job& job) {
    const ImageOrVideo opened = open_source(source, operation, arguments, job);
    if (std::holds_alternative<Array>(opened) && !pictures.empty()) {
      fail(ErrorCode::invalid_argument,
           "the source is a still image: ask for its pictures in the parameters");
    }
    const Footage hooks{nullptr, for_each_row(outputs.on_frame), for_each_row(outputs.on_track)};
    hand_over(opened, hooks, pictures, operation, arguments, job);
  };
}

}  // namespace

DetectResult detect(const std::string& source, const DetectParameters& parameters,
                    const RunOptions& options, const VideoOutputs& outputs) {
  const PicturePaths pictures = {
      {"picture", outputs.picture}, {"blurred", outputs.blurred}, {"crops", outputs.crops}};
  return detect_after(opener(detect_operation(), source, pictures, outputs), parameters, options);
}

PlatesResult plates(const std::string& source, const PlatesParameters& parameters,
                    const RunOptions& options, const PlateVideoOutputs& outputs) {
  const PicturePaths pictures = {{"picture", outputs.picture}, {"crops", outputs.crops}};
  return plates_after(opener(plates_operation(), source, pictures, outputs), parameters, options);
}

}  // namespace inspan
