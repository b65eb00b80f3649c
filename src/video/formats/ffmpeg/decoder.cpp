#include "video/formats/ffmpeg/decoder.h"

#include "core/fail.h"
#include "image/pixels.h"

namespace inspan::ffmpeg {

Owned<AVCodecContext> decoder_for(const AVStream& stream, int threads) {
  const AVCodecParameters& given = *stream.codecpar;
  if (given.width > 0 && given.height > 0) {
    check_image_size(static_cast<std::size_t>(given.width), static_cast<std::size_t>(given.height));
  }
  const AVCodec* codec = av().avcodec_find_decoder(given.codec_id);
  if (codec == nullptr) {
    fail(ErrorCode::unsupported_format, "FFmpeg has no decoder for its codec, {}",
         av().avcodec_get_name(given.codec_id));
  }
  Owned<AVCodecContext> decoder(allocated(av().avcodec_alloc_context3(codec)));
  int status = av().avcodec_parameters_to_context(decoder.get(), &given);
  decoder->pkt_timebase = stream.time_base;
  decoder->thread_count = threads;
  decoder->max_pixels = kMaxImagePixels;
  decoder->log_level_offset = kSilentCodec;
  if (status >= 0) status = av().avcodec_open2(decoder.get(), codec, nullptr);
  if (status < 0) fail(ErrorCode::bad_input, "the video is damaged: {}", cause_of(status));
  return decoder;
}

}  // namespace inspan::ffmpeg
