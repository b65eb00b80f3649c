#include "video/formats/ffmpeg/transcript.h"

#include <array>
#include <cstdio>

#include "core/text.h"

namespace inspan::ffmpeg {

void Transcript::listen(ErrorCapture& capture, const AVFormatContext* format) {
  capture.on_message = [this, format](const void* speaker, int level, const char* text,
                                      va_list arguments) {
    take(speaker == format, level, text, arguments);
  };
}

// The words are those of libavformat's hls.c, dashdec.c and http.c.
void Transcript::take(bool is_from_format, int level, const char* format, va_list arguments) {
  constexpr std::string_view kChunk = "Chunked encoding data size: ";
  const std::string_view pattern = format;
  has_lost_segment = has_lost_segment || pattern.starts_with("Failed to open segment") ||
                     pattern.starts_with("Failed to open fragment") ||
                     pattern.starts_with("Failed to reload playlist") ||
                     pattern.find("segments ahead, expired") != std::string_view::npos;
  has_refused_certificate =
      has_refused_certificate ||
      (level <= AV_LOG_ERROR && lower_case(pattern).find("certificate") != std::string::npos);
  const bool is_complaint = is_from_format && level <= AV_LOG_ERROR && complaint.empty();
  if (!is_complaint && level > AV_LOG_ERROR && !pattern.starts_with(kChunk)) return;
  std::array<char, 200> room{};
  std::vsnprintf(room.data(), room.size(), format, arguments);
  const std::string_view text = trim(room.data());
  if (is_complaint) complaint = text;
  has_refused_certificate =
      has_refused_certificate || text.find("certificate verify failed") != std::string_view::npos;
  // It says so of a body of no stated length too, for which it gives the largest number.
  has_ended_early = has_ended_early || (text.starts_with("Stream ends prematurely") &&
                                        !text.ends_with(std::to_string(UINT64_MAX)));
  if (!text.starts_with(kChunk)) return;
  is_chunked = true;
  has_met_last_chunk = text.substr(kChunk.size()).starts_with('0');
}

}  // namespace inspan::ffmpeg
