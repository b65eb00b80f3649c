#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include <cstdarg>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

// The libraries are opened at run time. They are of the major versions whose headers this was
// compiled with, which fixes the layout of the structs.

#define INSPAN_HAS_CH_LAYOUT (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 28, 100))
#if INSPAN_HAS_CH_LAYOUT
#define INSPAN_LAYOUT_FUNCTION(X) X(av_channel_layout_default)
#else
#define INSPAN_LAYOUT_FUNCTION(X) X(av_get_default_channel_layout)
#endif

#define INSPAN_AVUTIL_FUNCTIONS(X) \
  INSPAN_LAYOUT_FUNCTION(X)        \
  X(av_dict_free)                  \
  X(av_dict_get)                   \
  X(av_dict_set)                   \
  X(av_frame_alloc)                \
  X(av_frame_free)                 \
  X(av_frame_get_buffer)           \
  X(av_frame_get_side_data)        \
  X(av_free)                       \
  X(av_log_default_callback)       \
  X(av_log_set_callback)           \
  X(av_malloc)                     \
  X(av_d2q)                        \
  X(av_opt_set_int)                \
  X(av_pix_fmt_desc_get)           \
  X(av_strerror)                   \
  X(av_version_info)

#if LIBAVFORMAT_VERSION_MAJOR < 61
#define INSPAN_SIDE_DATA_FUNCTION(X) X(av_stream_get_side_data)
#else
#define INSPAN_SIDE_DATA_FUNCTION(X)
#endif

#if LIBAVFORMAT_VERSION_MAJOR < 59
#define INSPAN_INDEX_FUNCTIONS(X)
#else
#define INSPAN_INDEX_FUNCTIONS(X) X(avformat_index_get_entries_count) X(avformat_index_get_entry)
#endif

#define INSPAN_AVCODEC_FUNCTIONS(X)  \
  X(av_packet_alloc)                 \
  X(av_packet_clone)                 \
  X(av_packet_free)                  \
  X(av_packet_rescale_ts)            \
  X(av_packet_unref)                 \
  X(avcodec_alloc_context3)          \
  X(avcodec_find_decoder)            \
  X(avcodec_find_encoder_by_name)    \
  X(avcodec_free_context)            \
  X(avcodec_get_name)                \
  X(avcodec_open2)                   \
  X(avcodec_parameters_alloc)        \
  X(avcodec_parameters_copy)         \
  X(avcodec_parameters_free)         \
  X(avcodec_parameters_from_context) \
  X(avcodec_parameters_to_context)   \
  X(avcodec_receive_frame)           \
  X(avcodec_receive_packet)          \
  X(avcodec_send_frame)              \
  X(avcodec_send_packet)

#define INSPAN_AVFORMAT_FUNCTIONS(X) \
  INSPAN_SIDE_DATA_FUNCTION(X)       \
  INSPAN_INDEX_FUNCTIONS(X)          \
  X(av_guess_frame_rate)             \
  X(av_guess_sample_aspect_ratio)    \
  X(av_probe_input_buffer2)          \
  X(av_read_frame)                   \
  X(av_seek_frame)                   \
  X(av_interleaved_write_frame)      \
  X(av_write_trailer)                \
  X(avformat_alloc_context)          \
  X(avformat_alloc_output_context2)  \
  X(avformat_close_input)            \
  X(avformat_configuration)          \
  X(avformat_find_stream_info)       \
  X(avformat_free_context)           \
  X(avformat_network_init)           \
  X(avformat_new_stream)             \
  X(avformat_open_input)             \
  X(avformat_version)                \
  X(avformat_write_header)           \
  X(avio_alloc_context)              \
  X(avio_closep)                     \
  X(avio_context_free)               \
  X(avio_open)                       \
  X(avio_size)

#define INSPAN_SWRESAMPLE_FUNCTIONS(X) \
  X(swr_alloc)                         \
  X(swr_config_frame)                  \
  X(swr_convert)                       \
  X(swr_convert_frame)                 \
  X(swr_free)                          \
  X(swr_get_delay)                     \
  X(swr_init)

#define INSPAN_SWSCALE_FUNCTIONS(X) \
  X(sws_freeContext)                \
  X(sws_getCoefficients)            \
  X(sws_getContext)                 \
  X(sws_scale)                      \
  X(sws_setColorspaceDetails)

namespace inspan::ffmpeg {

struct Functions {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(name) decltype(&::name) name = nullptr;
  INSPAN_AVUTIL_FUNCTIONS(INSPAN_DECLARE)
  INSPAN_AVCODEC_FUNCTIONS(INSPAN_DECLARE)
  INSPAN_AVFORMAT_FUNCTIONS(INSPAN_DECLARE)
  INSPAN_SWSCALE_FUNCTIONS(INSPAN_DECLARE)
  INSPAN_SWRESAMPLE_FUNCTIONS(INSPAN_DECLARE)  // Null in a build without it.
#undef INSPAN_DECLARE
};

const Functions& av();

/// Constant from FFmpeg 5 on.
using InputFormat =
    std::conditional_t<(LIBAVFORMAT_VERSION_MAJOR < 59), AVInputFormat, const AVInputFormat>;

std::string cause_of(int error);

/// While one lives, what FFmpeg logs on this thread is not printed.
class ErrorCapture {
 public:
  ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;
  ~ErrorCapture();

  /// If it is set, it sees each message instead, with the context that logged it.
  std::function<void(const void* speaker, int level, const char* format, va_list arguments)>
      on_message;

 private:
  ErrorCapture* outer_;
};

/// A codec's own threads are silenced by this offset to their level.
constexpr int kSilentCodec = 100;

struct Free {
  void operator()(AVFrame* frame) const { av().av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av().av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { av().avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* parameters) const {
    av().avcodec_parameters_free(&parameters);
  }
  void operator()(SwrContext* resampler) const { av().swr_free(&resampler); }
  void operator()(SwsContext* scaler) const { av().sws_freeContext(scaler); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

template <class T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

class Options {
 public:
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { av().av_dict_free(&dictionary_); }

  void set(const char* name, const std::string& value) {
    av().av_dict_set(&dictionary_, name, value.c_str(), 0);
  }
  AVDictionary** address() { return &dictionary_; }

 private:
  AVDictionary* dictionary_ = nullptr;
};

}  // namespace inspan::ffmpeg
