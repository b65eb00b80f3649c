#include "video/formats/ffmpeg/libraries.h"

#include <array>
#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "video/formats/ffmpeg/version.h"

namespace inspan::ffmpeg {
namespace {

Functions functions;
thread_local ErrorCapture* listener = nullptr;

/// Other users of the libraries in this process keep their messages.
void on_log(void* speaker, int level, const char* format, va_list arguments) {
  if (listener == nullptr) return av().av_log_default_callback(speaker, level, format, arguments);
  if (listener->on_message) listener->on_message(speaker, level, format, arguments);
}

std::string bind(const SharedLibrary& avformat, const SharedLibrary& swscale) {
  // A library gives the symbols of those that it needs too.
#define INSPAN_BIND(name) avformat.bind(functions.name, #name);
  INSPAN_AVUTIL_FUNCTIONS(INSPAN_BIND)
  INSPAN_AVCODEC_FUNCTIONS(INSPAN_BIND)
  INSPAN_AVFORMAT_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
#define INSPAN_BIND(name) swscale.bind(functions.name, #name);
  INSPAN_SWSCALE_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
#define INSPAN_BIND(name) \
  functions.name = reinterpret_cast<decltype(functions.name)>(avformat.find(#name));
  INSPAN_SWRESAMPLE_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  // An older one may lack the last members of a struct.
  if (AV_VERSION_MINOR(functions.avformat_version()) < LIBAVFORMAT_VERSION_MINOR) {
    fail(ErrorCode::unsupported_format, "the one in {}, {}, is too old", avformat.folder().native(),
         functions.av_version_info());
  }
  functions.av_log_set_callback(on_log);
  functions.avformat_network_init();
  return functions.av_version_info();
}

}  // namespace

FfmpegVersion version() {
  return {LIBAVFORMAT_VERSION_MAJOR, LIBSWSCALE_VERSION_MAJOR, bind, open_reader, open_writer};
}

const Functions& av() {
  return functions;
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
