#include "video/kind.h"

#include <fmt/format.h>

#include "core/elements.h"
#include "core/files/staging.h"
#include "image/kinds.h"
#include "video/formats/open.h"
#include "video/formats/video_codecs.h"

namespace inspan {

namespace {

ImageOrVideo open_any(const Source& source, const LoadContext& context) {
  const auto& [operation, arguments, job] = context;
  if (const Array* array = source.array()) return open_array(widened(*array), operation, arguments);
  if (const auto* path = source.path()) return open_source(*path, operation, arguments, job);
  Values settings = arguments;
  if (is_mjpeg_name(source.file_name.value_or(""))) settings["video"] = true;
  return open_contents(source.bytes().view, source.label(), operation, settings, job);
}

Value load_image_or_video(std::span<const Source> sources, const LoadContext& context) {
  const ImageOrVideo opened = open_any(sources[0], context);
  if (const auto* image = std::get_if<Array>(&opened)) return *image;
  return Object(VideoInput{std::get<std::shared_ptr<FrameSource>>(opened)});
}

/// `blurred` is the whole film, and `picture` only the frames that were searched.
VideoWriting writing_of(bool is_whole, const FrameSource& source, const LoadContext& context) {
  const auto& [operation, arguments, job] = context;
  const auto stride =
      is_whole ? 1 : operation.setting<std::int64_t>(arguments, "stride").value_or(1);
  return {source.frame_rate / static_cast<double>(stride),
          job.threads(),
          static_cast<int>(operation.setting<std::int64_t>(arguments, "quality").value_or(0)),
          is_whole && operation.setting<bool>(arguments, "sound").value_or(false),
          operation.setting<double>(arguments, "start").value_or(0),
          operation.setting<double>(arguments, "end")};
}

/// Makes the video write its pictures as it runs.
void connect_files(VideoInput& video, const StreamOutputs& outputs, const LoadContext& context) {
  std::vector<std::shared_ptr<VideoWriter>> writers;
  for (const auto& [name, path] : outputs.paths) {
    if (name == "crops") {
      video.on_crops = [&folder = outputs.staged.folder(path)](const std::vector<Array>& crops,
                                                               std::int64_t index) {
        add_images(folder, fmt::format("{:07}-", index), crops);
      };
      continue;
    }
    require_writable(path);
    writers.push_back(create_video(path, outputs.staged, *video.source,
                                   writing_of(name == "blurred", *video.source, context),
                                   context.job));
    (name == "blurred" ? video.on_blurred : video.on_picture) =
        [writer = writers.back()](const Array& image, double time) { writer->write(image, time); };
  }
  video.on_end = [writers] {
    for (const auto& writer : writers) writer->close();
  };
}

bool connect_video(Value& input, const StreamOutputs& outputs, const LoadContext& context) {
  const auto* opened = object_if<VideoInput>(input);
  if (opened == nullptr) return false;
  VideoInput video = *opened;
  if (outputs.hooks.contains("frames")) video.on_frames = outputs.hooks.at("frames");
  if (outputs.hooks.contains("tracks")) video.on_tracks = outputs.hooks.at("tracks");
  connect_files(video, outputs, context);
  input = Object(std::move(video));
  return true;
}

}  // namespace

constexpr DataKind kImageOrVideo{.name = "image_or_video",
                                 .load = load_image_or_video,
                                 .connect = connect_video,
                                 .stream_formats = ".mp4,.webm,.mov,.mkv,.avi"};

}  // namespace inspan
