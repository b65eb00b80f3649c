// Finds an FFmpeg that this build has code for. Its libraries take a tenth of a second to load, so
// that waits for the first need.

#include "video/formats/video_codecs.h"

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "video/formats/ffmpeg_version.h"
#include "video/formats/ffmpeg_versions.inc"

namespace inspan {

#define INSPAN_DECLARE(name) \
  namespace name {           \
  FfmpegVersion version();   \
  }
INSPAN_FFMPEG_VERSIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE

namespace {

struct LoadedFfmpeg {
  FfmpegVersion code;
  std::string description;
};

/// Such as "5" or "4 to 9".
std::string releases_of(const std::vector<FfmpegVersion>& versions) {
  constexpr int kAvformatOfRelease0 = 54;  // The two have risen together since FFmpeg 3.
  const int oldest = versions.back().avformat_major - kAvformatOfRelease0;
  const int newest = versions.front().avformat_major - kAvformatOfRelease0;
  const std::string first = oldest == 4 ? "4.4" : std::to_string(oldest);
  return oldest == newest ? first : fmt::format("{} to {}", first, newest);
}

LoadedFfmpeg load_ffmpeg() {
#define INSPAN_LIST(name) name::version(),
  const std::vector<FfmpegVersion> versions = {INSPAN_FFMPEG_VERSIONS(INSPAN_LIST)};
#undef INSPAN_LIST
  if (versions.empty()) {
    fail_for_lack(ErrorCode::unsupported_format, "this inspan was built without video",
                  "install libavformat-dev and libswscale-dev, and build it again");
  }
  std::vector<std::filesystem::path> folders = library_folders("av");
  const std::optional<std::string> chosen = environment("INSPAN_FFMPEG_DIR");
  if (chosen) folders = {*chosen, std::filesystem::path(*chosen) / "lib"};
  std::string cause;
  for (const std::filesystem::path& folder : folders) {
    for (const FfmpegVersion& version : versions) {
      try {
        const auto avformat =
            SharedLibrary::if_installed({library_in(folder, "avformat", version.avformat_major)});
        if (!avformat) continue;
        const SharedLibrary swscale({library_in(folder, "swscale", version.swscale_major)});
        return {version, fmt::format("{} in {}", version.bind(*avformat, swscale),
                                     avformat->folder().native())};
      } catch (const Error& error) {
        if (cause.empty()) cause = error.what();
      }
    }
  }
  if (cause.empty()) cause = chosen ? "the chosen folder holds none" : "none is installed";
  fail_for_lack(
      ErrorCode::unsupported_format,
      fmt::format("video needs the libraries of FFmpeg {}, but {}", releases_of(versions), cause),
      Package::ffmpeg);
}

const LoadedFfmpeg& loaded_ffmpeg() {
  static const LoadedFfmpeg loaded = load_ffmpeg();
  return loaded;
}

}  // namespace

std::string describe_ffmpeg() {
  return loaded_ffmpeg().description;
}

std::shared_ptr<FrameSource> open_video(std::unique_ptr<ByteSource> bytes,
                                        const VideoOpening& opening, Job& job) {
  return loaded_ffmpeg().code.open(std::move(bytes), "", opening, job);
}

std::shared_ptr<FrameSource> open_stream(const std::string& url, const VideoOpening& opening,
                                         Job& job) {
  return loaded_ffmpeg().code.open(nullptr, url, opening, job);
}

std::unique_ptr<VideoWriter> create_video(const std::filesystem::path& file, StagedOutputs& staged,
                                          FrameSource& source, const VideoWriting& writing,
                                          Job& job) {
  return loaded_ffmpeg().code.create(file, staged, source, writing, job);
}

}  // namespace inspan
