#pragma once

#include <cstdarg>
#include <string>

#include "video/formats/ffmpeg/libraries.h"

namespace inspan::ffmpeg {

/// What FFmpeg's readers tell only in their log, and then pass over.
class Transcript {
 public:
  /// Listens for as long as the capture lives. `format` may be null.
  void listen(ErrorCapture& capture, const AVFormatContext* format);

  std::string complaint;  ///< The container's first error.
  bool has_lost_segment = false;
  bool has_ended_early = false;  ///< A body of HTTP, before the length that it stated.
  bool has_refused_certificate = false;
  bool is_chunked = false;
  bool has_met_last_chunk = false;

 private:
  void take(bool is_from_format, int level, const char* format, va_list arguments);
};

}  // namespace inspan::ffmpeg
