#include "video/video_input.h"

#include "core/fail.h"
#include "image/pixels.h"

namespace inspan {
namespace {

class ArrayFrames final : public FrameSource {
 public:
  ArrayFrames(const Array& video, double rate)
      : video_(video),
        shape_(image_size({video.shape().begin() + 1, video.shape().end()}).shape()) {
    if (video.empty()) fail(ErrorCode::bad_input, "the video has no frames");
    for (std::size_t index = 0; index < video.shape()[0]; ++index)
      levels_.include_frame(image_at(index));
    frame_rate = rate;
    duration = static_cast<double>(video.shape()[0]) / rate;
  }

  std::optional<Frame> next() override {
    if (done_ == video_.shape()[0]) return std::nullopt;
    const Array image = image_at(done_);
    const auto index = static_cast<double>(done_++);
    return Frame{
        .index = static_cast<std::int64_t>(index),
        .time = index / frame_rate,
        .load = [this, image](Job& /*job*/) { return std::optional(levels_.to_8bit(image)); }};
  }

 private:
  [[nodiscard]] Array image_at(std::size_t index) const {
    const std::byte* first = &video_.bytes()[video_.bytes().size() / video_.shape()[0] * index];
    return {video_.dtype(), shape_, {std::make_shared<Array>(video_), first}};
  }

  Array video_;
  Shape shape_;
  Levels levels_;
  std::size_t done_ = 0;
};

}  // namespace

std::shared_ptr<FrameSource> frames_of_array(const Array& video, double frame_rate) {
  return std::make_shared<ArrayFrames>(video, frame_rate);
}

std::optional<VideoInput> video_in(const Value& input, double frame_rate) {
  if (const auto* video = object_if<VideoInput>(input)) return *video;
  const auto& array = std::get<Array>(input);
  return array.ndim() == 4 ? std::optional(VideoInput{frames_of_array(array, frame_rate)})
                           : std::nullopt;
}

}  // namespace inspan
