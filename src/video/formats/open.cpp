#include "video/formats/open.h"

#include <algorithm>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "image/formats/containers.h"
#include "image/formats/files.h"
#include "image/formats/heif.h"
#include "image/pixels.h"
#include "video/formats/folder.h"
#include "video/formats/video_codecs.h"

namespace inspan {
namespace {

/// One thread decodes about as fast as this many search.
constexpr std::int64_t kWorkersForADecoder = 4;

struct Opener {
  Opener(std::string name, const Operation& operation, const Values& arguments, Job& own)
      : job(own), wants_video(operation.setting<bool>(arguments, "video").value_or(false)) {
    const auto workers =
        operation.setting<std::int64_t>(arguments, "workers").value_or(job.threads());
    opening = {std::move(name),
               operation.setting<double>(arguments, "frame_rate").value_or(1),
               static_cast<int>(std::clamp<std::int64_t>(workers / kWorkersForADecoder, 1, 16)),
               operation.setting<std::string>(arguments, "ca_file")
                   .value_or(environment("INSPAN_CA_FILE").value_or("")),
               operation.setting<bool>(arguments, "live").value_or(true),
               operation.setting<double>(arguments, "reconnect").value_or(0)};
  }

  template <class Open>
  [[nodiscard]] auto named(const Open& open) const {
    const ProfileScope scope(job.profiler(), "open", "cpu", Activity::setup);
    try {
      return open();
    } catch (const Error& error) {
      job.checkpoint();
      fail(error.code(), "{}: {}", opening.name, error.what());
    }
  }

  /// As one frame, if a video is asked for.
  [[nodiscard]] ImageOrVideo still(std::string_view contents) const {
    Array image = load_image(contents, opening.name, job);
    if (!wants_video) return image;
    const ImageSize size = image_size(image.shape());
    return frames_of_array(image.reshape({1, size.height, size.width, size.channels}),
                           opening.frame_rate);
  }

  [[nodiscard]] ImageOrVideo video(std::unique_ptr<ByteSource> bytes) const {
    return named([&] { return open_video(std::move(bytes), opening, job); });
  }

  Job& job;
  bool wants_video;
  VideoOpening opening;
};

/// FFmpeg reads these only in some versions, and not always upright.
bool is_never_for_ffmpeg(std::string_view contents) {
  return is_heif(contents) || is_webp(contents);
}

}  // namespace

bool is_mjpeg_name(const std::string& file) {
  return extension_of(file) == ".mjpeg" || extension_of(file) == ".mjpg";
}

bool is_still_image(std::string_view contents, const Operation& operation,
                    const Values& arguments) {
  return contents.empty() ||
         (!operation.setting<bool>(arguments, "video").value_or(false) &&
          is_known_format(contents) && count_images(contents) != ImageCount::several);
}

ImageOrVideo open_source(const std::string& source, const Operation& operation,
                         const Values& arguments, Job& job) {
  const Opener opener(quote(source), operation, arguments, job);
  if (is_url(source)) return opener.named([&] { return open_stream(source, opener.opening, job); });
  if (std::error_code ignored; std::filesystem::is_directory(source, ignored)) {
    return opener.named([&] { return open_folder(source, opener.opening.frame_rate, job); });
  }

  const auto give_up = [&] { return job.checkpoint(), false; };
  auto bytes = opener.named([&] { return std::make_unique<ByteSource>(source, give_up); });
  const bool is_mjpeg = is_mjpeg_name(source) && !bytes->head().empty();
  // Only what follows an image tells whether it is the first of many, and a pipe may never end.
  while (!is_mjpeg && (is_still_image(bytes->head(), operation, arguments) ||
                       is_never_for_ffmpeg(bytes->head()))) {
    const bool has_more = opener.named([&] {
      if (bytes->head().size() > kLargestImageFile ||
          (bytes->size() > kLargestImageFile && count_images(bytes->head()) == ImageCount::one))
        fail(ErrorCode::too_large, "the image is larger than {} MiB",
             kLargestImageFile / kMebibyte);
      return bytes->extend_head(give_up);
    });
    if (!has_more) return opener.still(bytes->head());
  }
  return opener.video(std::move(bytes));
}

ImageOrVideo open_contents(std::string_view contents, const std::string& name,
                           const Operation& operation, const Values& arguments, Job& job) {
  const Opener opener(name, operation, arguments, job);
  if (is_still_image(contents, operation, arguments) || is_never_for_ffmpeg(contents))
    return opener.still(contents);
  return opener.video(std::make_unique<ByteSource>(contents));
}

ImageOrVideo open_array(const Array& array, const Operation& operation, const Values& arguments) {
  if (array.ndim() != 4) return array;
  return frames_of_array(array, operation.setting<double>(arguments, "frame_rate").value_or(1));
}

}  // namespace inspan
