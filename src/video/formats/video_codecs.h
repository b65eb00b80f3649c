#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/files/staging.h"
#include "io/byte_source.h"
#include "video/video_input.h"

// What FFmpeg does for us. Without it each of these throws, and says what is missing.

namespace inspan {

struct VideoOpening {
  std::string name;  ///< For warnings and later errors. Those of opening leave it out.
  double frame_rate = 25;
  int decoder_threads = 1;
  std::string ca_file{};  ///< Empty: the system's authorities. "none": any certificate passes.
  bool may_be_live = true;
  double reconnect = 0;  ///< Seconds for which a camera that is lost is tried again.
};

/// Its version and folder.
std::string describe_ffmpeg();

/// The job must outlive the source. Whatever the bytes refer to is never opened.
std::shared_ptr<FrameSource> open_video(std::unique_ptr<ByteSource> bytes,
                                        const VideoOpening& opening, Job& job);
std::shared_ptr<FrameSource> open_stream(const std::string& url, const VideoOpening& opening,
                                         Job& job);

/// Writes a video to a staged file.
class VideoWriter {
 public:
  VideoWriter() = default;
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;
  virtual ~VideoWriter() = default;

  /// RGB. Later images are scaled to the size of the first.
  virtual void write(const Array& image, double time) = 0;
  virtual void close() = 0;
};

inline bool is_video_extension(std::string_view extension) {
  return extension == ".mp4" || extension == ".mov" || extension == ".mkv" ||
         extension == ".webm" || extension == ".avi";
}

/// How a video is written that is made from another.
struct VideoWriting {
  double frame_rate = 25;
  int threads = 1;
  int quality = 60;  ///< From 0 to 100.
  bool has_sound = false;
  /// The source's times that the sound is cut to.
  double start = 0;
  std::optional<double> end{};
};

/// The extension chooses the container and the codec. It has the source's colours, and none of its
/// tags. The source must not have given a frame yet.
std::unique_ptr<VideoWriter> create_video(const std::filesystem::path& file, StagedOutputs& staged,
                                          FrameSource& source, const VideoWriting& writing,
                                          Job& job);

}  // namespace inspan
