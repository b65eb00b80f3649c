#include "video/formats/open.h"

#include <algorithm>
#include <cctype>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "video/formats/folder.h"
#include "video/formats/video_codecs.h"

namespace inspan {
namespace {

/// One thread decodes about as fast as this many search.
constexpr std::int64_t kWorkersForADecoder = 4;

struct Opener {
  Opener(std::string name, const Operation& operation, const Values& arguments, Job& own)
      : job(own) {
    const auto workers =
        operation.setting<std::int64_t>(arguments, "workers").value_or(job.threads());
    opening = {std::move(name), operation.setting<double>(arguments, "frame_rate").value_or(1),
               static_cast<int>(std::clamp<std::int64_t>(workers / kWorkersForADecoder, 1, 16))};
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

  [[nodiscard]] ImageOrVideo video(std::unique_ptr<ByteSource> bytes) const {
    return named([&] { return open_video(std::move(bytes), opening, job); });
  }

  Job& job;
  VideoOpening opening;
};

}  // namespace

bool is_stream_url(std::string_view source) {
  const std::string_view scheme = source.substr(0, source.find("://"));
  return !scheme.empty() && scheme.size() < source.size() &&
         std::ranges::all_of(
             scheme, [](unsigned char letter) { return std::isalnum(letter) != 0; });
}

std::string shown_source(std::string source) {
  if (!is_stream_url(source)) return source;
  const std::size_t host = source.find("://") + 3;
  if (const std::size_t at = source.rfind('@'); at != std::string::npos && at >= host) {
    source.erase(host, at + 1 - host);
  }
  return source.substr(0, source.find('?'));
}

bool is_mjpeg_name(const std::string& file) {
  return extension_of(file) == ".mjpeg" || extension_of(file) == ".mjpg";
}

bool is_still_image(std::string_view contents, const Operation& operation,
                    const Values& arguments) {
  return contents.empty() || (!operation.setting<bool>(arguments, "video").value_or(false) &&
                              is_known_format(contents));
}

ImageOrVideo open_source(const std::string& source, const Operation& operation,
                         const Values& arguments, Job& job) {
  const bool is_url = is_stream_url(source);
  const Opener opener(quote(shown_source(source)), operation, arguments, job);
  if (is_url) return opener.named([&] { return open_stream(source, opener.opening, job); });
  if (std::error_code ignored; std::filesystem::is_directory(source, ignored)) {
    return opener.named([&] { return open_folder(source, opener.opening.frame_rate, job); });
  }

  const auto give_up = [&] { return job.checkpoint(), false; };
  auto bytes = opener.named([&] { return std::make_unique<ByteSource>(source, give_up); });
  const bool is_mjpeg = is_mjpeg_name(source) && !bytes->head().empty();
  if (is_mjpeg || !is_still_image(bytes->head(), operation, arguments))
    return opener.video(std::move(bytes));
  if (bytes->size()) return load_image_file(source, job);
  const std::string contents = opener.named([&] {
    std::string all = bytes->read_up_to(kLargestImageFile + 1, give_up);
    if (all.size() <= kLargestImageFile) return all;
    fail(ErrorCode::too_large, "the image is larger than {} MiB; for a stream of images, set video",
         kLargestImageFile / kMebibyte);
  });
  return load_image(contents, opener.opening.name, job);
}

ImageOrVideo open_contents(std::string_view contents, const std::string& name,
                           const Operation& operation, const Values& arguments, Job& job) {
  const Opener opener(name, operation, arguments, job);
  if (is_still_image(contents, operation, arguments)) return load_image(contents, name, job);
  return opener.video(std::make_unique<ByteSource>(contents));
}

ImageOrVideo open_array(const Array& array, const Operation& operation, const Values& arguments) {
  if (array.ndim() != 4) return array;
  return frames_of_array(array, operation.setting<double>(arguments, "frame_rate").value_or(1));
}

}  // namespace inspan
