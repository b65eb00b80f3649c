// Built instead of ffmpeg/ where FFmpeg's headers are missing.

#include "core/fail.h"
#include "video/formats/video_codecs.h"

namespace inspan {
namespace {

[[noreturn]] void refuse() {
  fail(ErrorCode::unsupported_format,
       "this inspan was built without video; install libavformat-dev and libswscale-dev, and build "
       "it again");
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::shared_ptr<FrameSource> open_video(std::unique_ptr<ByteSource> /*bytes*/,
                                        const VideoOpening& /*opening*/, Job& /*job*/) {
  refuse();
}

std::shared_ptr<FrameSource> open_stream(const std::string& /*url*/,
                                         const VideoOpening& /*opening*/, Job& /*job*/) {
  refuse();
}

std::unique_ptr<VideoWriter> create_video(const std::filesystem::path& /*file*/,
                                          StagedOutputs& /*staged*/, double /*frame_rate*/,
                                          VideoColours /*colours*/, int /*threads*/) {
  refuse();
}

}  // namespace inspan
