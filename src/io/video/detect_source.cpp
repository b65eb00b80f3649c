// The C++ call for a source that must be opened, which the operation's own layer cannot do.

#include "core/fail.h"
#include "io/video/sources.h"
#include "ops/detect/detect.h"
#include "ops/detect/in_video.h"

namespace inspan {
namespace {

template <class Row>
std::function<void(const Records&)> for_each_row(const std::function<void(const Row&)>& take) {
  if (!take) return {};
  return [&take](const Records& records) {
    for (const Row& row : RecordsOf<Row>::in(records)) take(row);
  };
}

}  // namespace

DetectResult detect(const std::string& source, const DetectParameters& parameters,
                    const RunOptions& options, const VideoOutputs& outputs) {
  PicturePaths pictures = {
      {"picture", outputs.picture}, {"blurred", outputs.blurred}, {"crops", outputs.crops}};
  std::erase_if(pictures, [](const auto& picture) { return picture.second.empty(); });
  require_separate(all_of(pictures), {source});
  const auto load = [&](Values& arguments, Job& job) {
    const ImageOrVideo opened = open_source(source, detect_operation(), arguments, job);
    if (std::holds_alternative<Array>(opened) && !pictures.empty()) {
      fail(ErrorCode::invalid_argument,
           "the source is a still image: ask for its pictures in DetectParameters");
    }
    const Footage hooks{nullptr, for_each_row(outputs.on_frame), for_each_row(outputs.on_track)};
    hand_over(opened, hooks, pictures, detect_operation(), arguments, job);
  };
  return detect_after(load, parameters, options);
}

}  // namespace inspan
