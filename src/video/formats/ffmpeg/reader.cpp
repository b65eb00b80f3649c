#include <array>
#include <cmath>
#include <cstring>

#include "core/fail.h"
#include "image/formats/orientation.h"
#include "image/pixels.h"
#include "video/formats/ffmpeg/colours.h"
#include "video/formats/ffmpeg/demuxer.h"

namespace inspan {
namespace ffmpeg {
namespace {

std::span<const std::uint8_t> display_matrix(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR < 61
  std::size_t size = 0;
  const std::uint8_t* data =
      av().av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
  return {data, size};
#else
  for (int at = 0; at < stream.codecpar->nb_coded_side_data; ++at) {
    const AVPacketSideData& side = stream.codecpar->coded_side_data[at];
    if (side.type == AV_PKT_DATA_DISPLAYMATRIX) return {side.data, side.size};
  }
  return {};
#endif
}

/// The Exif orientation that is nearest the matrix, which shows (x, y) at (ax + cy, bx + dy).
unsigned orientation_of(const AVStream& stream) {
  std::array<std::int32_t, 9> matrix{};
  const std::span<const std::uint8_t> given = display_matrix(stream);
  if (given.size() < sizeof matrix) return 1;
  std::memcpy(matrix.data(), given.data(), sizeof matrix);
  const auto [a, b, c, d] = std::array<std::int64_t, 4>{matrix[0], matrix[1], matrix[3], matrix[4]};
  if (std::abs(a) >= std::abs(b)) return a >= 0 ? (d >= 0 ? 1 : 4) : (d >= 0 ? 2 : 3);
  return b > 0 ? (c > 0 ? 5 : 6) : (c > 0 ? 8 : 7);
}

/// Gives each frame its time, also where the stream leaves it out or starts counting anew.
class Clock {
 public:
  Clock() = default;
  Clock(AVRational base, std::int64_t origin, double frame_seconds)
      : base_(base), origin_(origin), frame_seconds_(frame_seconds) {}

  [[nodiscard]] std::int64_t timestamp_at(double time) const {
    const double origin = origin_ == AV_NOPTS_VALUE ? 0 : static_cast<double>(origin_);
    return std::llround(std::clamp(origin + time * base_.den / base_.num, -9e18, 9e18));
  }

  double time_of(const AVFrame& frame) {
    double time = expected_;
    if (const std::int64_t stamp = frame.best_effort_timestamp; stamp != AV_NOPTS_VALUE) {
      if (origin_ == AV_NOPTS_VALUE) origin_ = stamp;
      time = shift_ + seconds(static_cast<double>(stamp) - static_cast<double>(origin_));
      if (time < last_ - kLongestStepBackSeconds) shift_ += expected_ - time;
      if (time < last_) time = expected_;
    }
#if LIBAVUTIL_VERSION_MAJOR < 58
    const std::int64_t length = frame.pkt_duration;
#else
    const std::int64_t length = frame.duration;
#endif
    last_ = time;
    expected_ = time + (length > 0 ? seconds(static_cast<double>(length)) : frame_seconds_);
    return time;
  }

 private:
  /// A longer step is a new count, as where two recordings were joined.
  static constexpr double kLongestStepBackSeconds = 0.5;

  [[nodiscard]] double seconds(double ticks) const { return ticks * base_.num / base_.den; }

  AVRational base_{1, 1};
  std::int64_t origin_ = AV_NOPTS_VALUE;
  double frame_seconds_ = 0;
  double shift_ = 0;
  double last_ = 0;
  double expected_ = 0;
};

class Reader final : public FrameSource {
 public:
  Reader(std::unique_ptr<ByteSource> bytes, const std::string& url, const VideoOpening& opening,
         Job& job)
      : name_(opening.name),
        job_(job),
        demuxer_(std::move(bytes), url, opening.frame_rate,
                 {[this] { return job_.checkpoint(), is_stopped(); },
                  [this](const std::string& how) { note_damage(how); }}),
        orientation_(orientation_of(demuxer_.stream())) {
    AVStream& stream = demuxer_.stream();
    const AVRational rate = av().av_guess_frame_rate(&demuxer_.format(), &stream, nullptr);
    frame_rate = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : opening.frame_rate;
    duration = static_cast<double>(std::max<std::int64_t>(demuxer_.format().duration, 0)) / 1e6;
    is_live = demuxer_.is_endless_stream();
    clock_ = {stream.time_base, demuxer_.is_endless_stream() ? AV_NOPTS_VALUE : stream.start_time,
              1 / frame_rate};
    open_decoder(*stream.codecpar, opening.decoder_threads);
  }

  std::optional<Frame> next() override {
    return named([&]() -> std::optional<Frame> {
      const std::shared_ptr<AVFrame> decoded = decode();
      if (decoded == nullptr) return finish(), std::nullopt;
      return Frame{.index = index_++,
                   .time = clock_.time_of(*decoded),
                   .extent = demuxer_.extent(),
                   .load = [this, decoded](Job& job) {
                     const ProfileScope scope(job.profiler(), "convert");
                     return std::optional(upright(converter_.convert(*decoded), orientation_));
                   }};
    });
  }

  void skip_to(double time) override {
    named([&] { resumed_at_ = demuxer_.skip_to(clock_.timestamp_at(time)); });
    if (resumed_at_) index_ = resumed_at_->index;
  }

 private:
  template <class Body>
  std::invoke_result_t<Body> named(const Body& body) {
    try {
      const ErrorCapture quiet;
      return body();
    } catch (const Error& error) {
      job_.checkpoint();
      fail(error.code(), "{}: {}", name_, error.what());
    }
  }

  void open_decoder(const AVCodecParameters& given, int threads) {
    if (given.width > 0 && given.height > 0) {
      check_image_size(static_cast<std::size_t>(given.width),
                       static_cast<std::size_t>(given.height));
    }
    const AVCodec* codec = av().avcodec_find_decoder(given.codec_id);
    if (codec == nullptr) {
      fail(ErrorCode::unsupported_format, "FFmpeg has no decoder for its codec, {}",
           av().avcodec_get_name(given.codec_id));
    }
    decoder_.reset(allocated(av().avcodec_alloc_context3(codec)));
    int status = av().avcodec_parameters_to_context(decoder_.get(), &given);
    decoder_->pkt_timebase = demuxer_.stream().time_base;
    decoder_->thread_count = threads;
    decoder_->max_pixels = kMaxImagePixels;
    decoder_->log_level_offset = kSilentCodec;
    if (status >= 0) status = av().avcodec_open2(decoder_.get(), codec, nullptr);
    if (status < 0) fail(ErrorCode::bad_input, "the video is damaged: {}", cause_of(status));
  }

  void note_damage(const std::string& how) {
    if (!is_damaged.exchange(true)) damage_ = how;
    if (has_shown_a_frame_) warn_of_damage();
  }

  void warn_of_damage() {
    if (damage_.empty()) return;
    job_.warn(fmt::format("{} is damaged ({}); the result covers the frames that could be read",
                          name_, std::exchange(damage_, "")));
  }

  /// A recording may begin between two keyframes, and that is no damage.
  void lose_frame(int error) {
    if (error == AVERROR(ENOMEM)) throw std::bad_alloc();
    if (!has_met_a_keyframe_) return;
    note_damage(fmt::format("frame {} cannot be decoded", index_++));
  }

  void finish() {
    if (has_shown_a_frame_ || is_stopped()) return;
    if (demuxer_.may_need_to_seek()) {
      fail(ErrorCode::bad_input,
           "no frame can be read; an MP4 with its index at the end must be a file, not a pipe");
    }
    fail(ErrorCode::bad_input, "the video has no frame that can be read{}",
         damage_.empty() ? "" : ": " + damage_);
  }

  void feed() {
    const AVPacket* packet = demuxer_.next();
    is_draining_ = packet == nullptr;
    if (packet != nullptr) {
      has_met_a_keyframe_ |= (packet->flags & AV_PKT_FLAG_KEY) != 0;
      if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) return;  // Half a frame is never filled in.
    }
    const int status = av().avcodec_send_packet(decoder_.get(), packet);
    if (status < 0 && status != AVERROR_EOF) lose_frame(status);
  }

  /// Null at the end.
  std::shared_ptr<AVFrame> decode() {
    constexpr int kMaxErrorsAtTheEnd = 64;
    std::shared_ptr<AVFrame> frame(allocated(av().av_frame_alloc()), Free());
    for (int errors_at_the_end = 0; errors_at_the_end < kMaxErrorsAtTheEnd;) {
      const int status = av().avcodec_receive_frame(decoder_.get(), frame.get());
      if (status == AVERROR_EOF) break;
      if (status < 0) {
        if (status != AVERROR(EAGAIN)) lose_frame(status);
        if (is_draining_) ++errors_at_the_end;
        if (!is_draining_ && status == AVERROR(EAGAIN)) feed();
      } else if (resumed_at_ && frame->best_effort_timestamp < resumed_at_->timestamp) {
        continue;
      } else if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
        lose_frame(0);
      } else {
        has_shown_a_frame_ = has_met_a_keyframe_ = true;
        warn_of_damage();
        return frame;
      }
    }
    return nullptr;
  }

  std::string name_;
  Job& job_;
  std::string damage_;  // Until it has been warned of.
  bool has_shown_a_frame_ = false;
  bool has_met_a_keyframe_ = false;
  bool is_draining_ = false;
  std::int64_t index_ = 0;
  Demuxer demuxer_;
  unsigned orientation_;
  Clock clock_;
  std::optional<Demuxer::Keyframe> resumed_at_;
  Owned<AVCodecContext> decoder_;
  RgbConverter converter_;
};

std::shared_ptr<FrameSource> open(std::unique_ptr<ByteSource> bytes, const std::string& url,
                                  const VideoOpening& opening, Job& job) {
  const ErrorCapture quiet;
  return {new Reader(std::move(bytes), url, opening, job), [](const Reader* reader) {
            const ErrorCapture closing;
            delete reader;
          }};
}

}  // namespace
}  // namespace ffmpeg

std::shared_ptr<FrameSource> open_video(std::unique_ptr<ByteSource> bytes,
                                        const VideoOpening& opening, Job& job) {
  return ffmpeg::open(std::move(bytes), "", opening, job);
}

std::shared_ptr<FrameSource> open_stream(const std::string& url, const VideoOpening& opening,
                                         Job& job) {
  return ffmpeg::open(nullptr, url, opening, job);
}

}  // namespace inspan
