#pragma once

#include <span>

#include "video/formats/ffmpeg/sound.h"

namespace inspan::ffmpeg {

/// What a container does with sound.
struct SoundCodecs {
  std::span<const AVCodecID> copied;
  std::array<const char*, 2>
      encoders;  ///< For any other. The second serves where FFmpeg lacks the first.
};

/// Writes one track of sound into a container: as it is, or else encoded anew.
class SoundWriter {
 public:
  /// Before the container's header. Throws unsupported_format, and adds no stream, if it can do
  /// neither.
  SoundWriter(const SoundQueue::Track& track, const SoundCodecs& codecs, AVFormatContext& format);

  /// These give FFmpeg's status. `time` is in the new film.
  [[nodiscard]] int write(AVPacket& packet, double time);
  [[nodiscard]] int finish();

 private:
  void open_codecs(const SoundCodecs& codecs);
  [[nodiscard]] Owned<AVFrame> new_frame(int samples) const;
  [[nodiscard]] bool is_plain() const;
  int skip_to(std::int64_t sample);
  int resample(AVFrame& decoded);
  int encode_resampled(bool is_last);
  int encode(const AVFrame* frame);
  int mux(AVPacket& packet);

  const SoundQueue::Track& track_;
  AVFormatContext& format_;
  AVStream* stream_ = nullptr;
  std::int64_t last_stamp_ = INT64_MIN;

  // All are null while it copies.
  Owned<AVCodecContext> decoder_;
  Owned<AVCodecContext> encoder_;
  Owned<SwrContext> resampler_;
  std::array<int, 3> resampled_from_{};
  std::int64_t next_sample_ = INT64_MIN;
};

}  // namespace inspan::ffmpeg
