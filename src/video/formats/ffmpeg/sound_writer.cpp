#include "video/formats/ffmpeg/sound_writer.h"

#include <algorithm>

#include "core/fail.h"

namespace inspan::ffmpeg {
namespace {

constexpr int kUsualFrame = 1024;  // Samples.

template <class Sound>
int channels_of(const Sound& sound) {
#if INSPAN_HAS_CH_LAYOUT
  return sound.ch_layout.nb_channels;
#else
  return sound.channels;
#endif
}

template <class Sound>
void set_channels(Sound& sound, int count) {
#if INSPAN_HAS_CH_LAYOUT
  av().av_channel_layout_default(&sound.ch_layout, count);
#else
  sound.channels = count;
  sound.channel_layout = static_cast<std::uint64_t>(av().av_get_default_channel_layout(count));
#endif
}

bool has_layout(const AVFrame& frame) {
#if INSPAN_HAS_CH_LAYOUT
  return frame.ch_layout.order != AV_CHANNEL_ORDER_UNSPEC;
#else
  return frame.channel_layout != 0;
#endif
}

AVSampleFormat samples_for(const AVCodec& codec) {
  if (codec.id == AV_CODEC_ID_PCM_S16LE) return AV_SAMPLE_FMT_S16;
  return codec.id == AV_CODEC_ID_OPUS ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
}

}  // namespace

SoundWriter::SoundWriter(const SoundQueue::Track& track, const SoundCodecs& codecs,
                         AVFormatContext& format)
    : track_(track), format_(format) {
  const AVCodecParameters& given = *track.parameters;
  if (given.sample_rate <= 0 || channels_of(given) <= 0)
    fail(ErrorCode::unsupported_format, "it does not say its rate");
  if (std::ranges::count(codecs.copied, given.codec_id) == 0) open_codecs(codecs);
  stream_ = allocated(av().avformat_new_stream(&format, nullptr));
  const int status = encoder_ != nullptr
                         ? av().avcodec_parameters_from_context(stream_->codecpar, encoder_.get())
                         : av().avcodec_parameters_copy(stream_->codecpar, &given);
  if (status < 0) throw std::bad_alloc();
  stream_->codecpar->codec_tag = 0;
  stream_->time_base = {1, stream_->codecpar->sample_rate};
  stream_->disposition = track.disposition;
  if (!track.language.empty())
    av().av_dict_set(&stream_->metadata, "language", track.language.c_str(), 0);
}

void SoundWriter::open_codecs(const SoundCodecs& codecs) {
  constexpr std::int64_t kBitsForAChannel = 80'000;  // A second.
  const AVCodecParameters& given = *track_.parameters;
  const AVCodec* from = av().avcodec_find_decoder(given.codec_id);
  const AVCodec* to = av().avcodec_find_encoder_by_name(codecs.encoders[0]);
  if (to == nullptr) to = av().avcodec_find_encoder_by_name(codecs.encoders[1]);
  const auto require = [&](bool works) {
    if (!works)
      fail(ErrorCode::unsupported_format, "FFmpeg cannot turn {} into {}",
           av().avcodec_get_name(given.codec_id), codecs.encoders[0]);
  };
  require(from != nullptr && to != nullptr && av().swr_alloc != nullptr);
  decoder_.reset(allocated(av().avcodec_alloc_context3(from)));
  require(av().avcodec_parameters_to_context(decoder_.get(), &given) >= 0 &&
          av().avcodec_open2(decoder_.get(), from, nullptr) >= 0);

  encoder_.reset(allocated(av().avcodec_alloc_context3(to)));
  const int channels = channels_of(given);
  set_channels(*encoder_, channels == 6 || channels == 8 ? channels : std::min(channels, 2));
  encoder_->sample_rate =
      given.sample_rate == 44'100 && to->id != AV_CODEC_ID_OPUS ? 44'100 : 48'000;
  encoder_->sample_fmt = samples_for(*to);
  encoder_->bit_rate = kBitsForAChannel * channels_of(*encoder_);
  encoder_->time_base = {1, encoder_->sample_rate};
  if ((format_.oformat->flags & AVFMT_GLOBALHEADER) != 0)
    encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  require(av().avcodec_open2(encoder_.get(), to, nullptr) >= 0);
}

int SoundWriter::write(AVPacket& packet, double time) {
  if (encoder_ == nullptr) {
    av().av_packet_rescale_ts(&packet, track_.time_base, stream_->time_base);
    packet.pts = packet.dts = std::llround(time / av_q2d(stream_->time_base));
    return mux(packet);
  }
  // Samples are counted, but for a gap in the source. The resampler holds less than such a gap.
  const std::int64_t sample = std::llround(time * encoder_->sample_rate);
  if (next_sample_ == INT64_MIN) next_sample_ = is_plain() ? 0 : sample;
  if (sample - next_sample_ > encoder_->sample_rate / 10) {
    if (const int status = skip_to(sample); status < 0) return status;
  }
  if (av().avcodec_send_packet(decoder_.get(), &packet) < 0)
    return 0;  // A player passes over it too.
  const Owned<AVFrame> decoded(allocated(av().av_frame_alloc()));
  int status = 0;
  while (status >= 0 && av().avcodec_receive_frame(decoder_.get(), decoded.get()) >= 0) {
    status = resample(*decoded);
    if (status >= 0) status = encode_resampled(false);
  }
  return status;
}

bool SoundWriter::is_plain() const {
  return encoder_->codec_id == AV_CODEC_ID_PCM_S16LE;
}

/// PCM is written for AVI, which has no timestamps, so there a gap must be filled.
int SoundWriter::skip_to(std::int64_t sample) {
  while (is_plain() && next_sample_ < sample) {
    const Owned<AVFrame> silence =
        new_frame(static_cast<int>(std::min<std::int64_t>(sample - next_sample_, kUsualFrame)));
    std::fill_n(silence->data[0], silence->linesize[0], 0);
    silence->pts = std::exchange(next_sample_, next_sample_ + silence->nb_samples);
    if (const int status = encode(silence.get()); status < 0) return status;
  }
  next_sample_ = sample;
  return 0;
}

int SoundWriter::finish() {
  if (resampler_ == nullptr) return 0;
  const int status = encode_resampled(true);
  return status < 0 ? status : encode(nullptr);
}

Owned<AVFrame> SoundWriter::new_frame(int samples) const {
  Owned<AVFrame> frame(allocated(av().av_frame_alloc()));
  set_channels(*frame, channels_of(*encoder_));
  frame->sample_rate = encoder_->sample_rate;
  frame->format = encoder_->sample_fmt;
  frame->nb_samples = samples;
  if (av().av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
  return frame;
}

/// The resampler keeps the samples until they fill one of the encoder's frames.
int SoundWriter::resample(AVFrame& decoded) {
  if (!has_layout(decoded)) set_channels(decoded, channels_of(decoded));
  const std::array form = {decoded.format, decoded.sample_rate, channels_of(decoded)};
  if (std::exchange(resampled_from_, form) != form) {
    resampler_.reset(allocated(av().swr_alloc()));
    int status = av().swr_config_frame(resampler_.get(), new_frame(1).get(), &decoded);
    if (status >= 0) status = av().swr_init(resampler_.get());
    if (status < 0) return status;
  }
  return av().swr_convert_frame(resampler_.get(), nullptr, &decoded);
}

int SoundWriter::encode_resampled(bool is_last) {
  constexpr int kFilterReach = 256;                // Samples, which it holds back.
  std::array<const std::uint8_t*, 64> no_input{};  // A null pointer would make it flush.
  const int samples = encoder_->frame_size > 0 ? encoder_->frame_size : kUsualFrame;
  while (is_last ||
         av().swr_get_delay(resampler_.get(), encoder_->sample_rate) >= samples + kFilterReach) {
    const Owned<AVFrame> frame = new_frame(samples);
    int status = av().swr_convert(resampler_.get(), frame->extended_data, samples,
                                  is_last ? nullptr : no_input.data(), 0);
    if (status <= 0) return status;
    frame->nb_samples = status;
    frame->pts = next_sample_;
    next_sample_ += frame->nb_samples;
    status = encode(frame.get());
    if (status < 0 || frame->nb_samples < samples) return status;
  }
  return 0;
}

int SoundWriter::encode(const AVFrame* frame) {
  int status = av().avcodec_send_frame(encoder_.get(), frame);
  const Owned<AVPacket> packet(allocated(av().av_packet_alloc()));
  while (status >= 0 && av().avcodec_receive_packet(encoder_.get(), packet.get()) >= 0) {
    av().av_packet_rescale_ts(packet.get(), encoder_->time_base, stream_->time_base);
    status = mux(*packet);
  }
  return status;
}

int SoundWriter::mux(AVPacket& packet) {
  packet.pts = packet.dts = last_stamp_ = std::max(packet.pts, last_stamp_ + 1);
  packet.stream_index = stream_->index;
  packet.pos = -1;
  return av().av_interleaved_write_frame(&format_, &packet);
}

}  // namespace inspan::ffmpeg
