#include "video/formats/ffmpeg/libraries.h"

#include <array>

#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan::ffmpeg {
namespace {

thread_local ErrorCapture* listener = nullptr;

/// Other users of the libraries in this process keep their messages.
void on_log(void* speaker, int level, const char* format, va_list arguments) {
  if (listener == nullptr) return av().av_log_default_callback(speaker, level, format, arguments);
  if (listener->on_message) listener->on_message(speaker, level, format, arguments);
}

Functions load() {
  const std::string folder = environment("INSPAN_FFMPEG_DIR").value_or("");
  const auto open = [&](const char* name, int major) {
    return SharedLibrary({std::filesystem::path(folder) / fmt::format("lib{}.so.{}", name, major)});
  };
  Functions functions;
#define INSPAN_BIND(name) library.bind(functions.name, #name);
  SharedLibrary library = open("avutil", LIBAVUTIL_VERSION_MAJOR);
  INSPAN_AVUTIL_FUNCTIONS(INSPAN_BIND)
  library = open("avcodec", LIBAVCODEC_VERSION_MAJOR);
  INSPAN_AVCODEC_FUNCTIONS(INSPAN_BIND)
  library = open("avformat", LIBAVFORMAT_VERSION_MAJOR);
  INSPAN_AVFORMAT_FUNCTIONS(INSPAN_BIND)
  library = open("swscale", LIBSWSCALE_VERSION_MAJOR);
  INSPAN_SWSCALE_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  functions.av_log_set_callback(on_log);
  functions.avformat_network_init();
  return functions;
}

}  // namespace

const Functions& av() {
  try {
    static const Functions functions = load();
    return functions;
  } catch (const Error& error) {
    fail(ErrorCode::unsupported_format, "video needs FFmpeg's libraries, but {}", error.what());
  }
}

std::string cause_of(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av().av_strerror(error, text.data(), text.size());
  return lower_case(text.data());
}

ErrorCapture::ErrorCapture() : outer_(std::exchange(listener, this)) {}

ErrorCapture::~ErrorCapture() {
  listener = outer_;
}

}  // namespace inspan::ffmpeg
