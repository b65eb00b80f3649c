#include <thread>

#include "core/fail.h"
#include "image/formats/files.h"
#include "image/formats/orientation.h"
#include "image/pixels.h"
#include "video/formats/ffmpeg/clock.h"
#include "video/formats/ffmpeg/colours.h"
#include "video/formats/ffmpeg/decoder.h"
#include "video/formats/ffmpeg/demuxer.h"
#include "video/formats/ffmpeg/display.h"
#include "video/formats/ffmpeg/keyframes.h"
#include "video/formats/ffmpeg/version.h"

namespace inspan::ffmpeg {
namespace {

constexpr double kFirstPauseSeconds = 0.25;
constexpr double kLongestBackOffSeconds = 8;
/// A connection that only repeats the last one, and is lost sooner, has not ended the outage.
constexpr double kSecondsOfRecovery = 10;

class Reader final : public SoundSource {
 public:
  Reader(std::unique_ptr<ByteSource> bytes, const std::string& url, const VideoOpening& opening,
         Job& job)
      : name_(opening.name),
        job_(job),
        demuxer_(std::move(bytes), url, opening,
                 {[this] { return job_.checkpoint(), is_stopped(); },
                  [this](const std::string& how) { note_damage(how); }}),
        orientation_(orientation_of(demuxer_.stream()).value_or(1)),
        threads_(opening.decoder_threads),
        reconnect_seconds_(opening.reconnect) {
    AVStream& stream = demuxer_.stream();
    const AVRational rate = av().av_guess_frame_rate(&demuxer_.format(), &stream, nullptr);
    frame_rate = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : opening.frame_rate;
    duration = static_cast<double>(std::max<std::int64_t>(demuxer_.format().duration, 0)) / 1e6;
    is_live = demuxer_.is_endless_stream();
    is_camera_ = is_live;
    clock_ = new_clock();
    colours = {stream.codecpar->color_primaries, stream.codecpar->color_trc,
               stream.codecpar->color_space};
    decoder_ = decoder_for(stream, threads_);
  }

  std::optional<Frame> next() override {
    if (is_of_plain_images()) return named([&] { return next_image(); });
    return named([&]() -> std::optional<Frame> {
      std::shared_ptr<AVFrame> decoded = ready_ != nullptr ? std::move(ready_) : decode();
      if (decoded == nullptr) decoded = after_loss();
      if (decoded == nullptr) return finish(), std::nullopt;
      const double time = clock_.time_of(*decoded);
      if (sound_ != nullptr) {
        const std::int64_t stamp = decoded->best_effort_timestamp;
        if (stamp != AV_NOPTS_VALUE)
          stamp_offset_ = static_cast<double>(stamp) * av_q2d(demuxer_.stream().time_base) - time;
        sound_->note_frame(time, time + stamp_offset_);
      }
      last_arrival_ = steady_seconds();
      return Frame{
          .index = index_++,
          .time = time,
          .extent = demuxer_.extent(),
          .load =
              [this, decoded, orientation = orientation_for(*decoded),
               width = displayed_width(demuxer_.format(), demuxer_.stream(), *decoded)](Job& job) {
                const ProfileScope scope(job.profiler(), "convert");
                return std::optional(upright(converter_.convert(*decoded, width), orientation));
              },
          .gap = is_camera_ ? std::optional(std::exchange(gap_, 0)) : std::nullopt};
    });
  }

  std::shared_ptr<SoundQueue> keep_sound() override {
    sound_ = std::make_shared<SoundQueue>(demuxer_.format());
    demuxer_.send_sound_to(sound_);
    return sound_;
  }

  void skip_to(double time) override {
    if (!demuxer_.can_jump()) return;
    named([&] {
      if (!has_jumped_to(clock_.timestamp_at(time))) restart();
    });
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

  [[nodiscard]] Clock new_clock() const {
    const AVStream& stream = demuxer_.stream();
    return {stream.time_base, is_camera_ ? AV_NOPTS_VALUE : stream.start_time, 1 / frame_rate,
            (demuxer_.format().iformat->flags & AVFMT_TS_DISCONT) != 0};
  }

  /// The first frame of a new connection, if the stream was lost and comes back.
  std::shared_ptr<AVFrame> after_loss() {
    const std::optional<Demuxer::Loss> loss = demuxer_.loss();
    if (!loss || is_stopped()) return nullptr;
    const std::optional<std::uint32_t> first = demuxer_.first_checksum();
    const double lost_at = clock_.expected();
    if (sound_ != nullptr) sound_->note_end();
    if (steady_seconds() - connected_ > kSecondsOfRecovery || first != first_before_) {
      give_up_at_ = steady_seconds() + reconnect_seconds_;
      pause_ = kFirstPauseSeconds;
    }
    first_before_ = first;
    const bool tries = has_shown_a_frame_ && reconnect_seconds_ > 0;
    bool was_away = false;
    std::shared_ptr<AVFrame> frame = tries ? reconnected(lost_at, loss->cause, was_away) : nullptr;
    // A sender that is still there, and begins with the same picture, plays a recording.
    if (frame != nullptr && !loss->is_certain && !was_away && demuxer_.first_checksum() == first)
      return nullptr;
    if (frame == nullptr) {
      const bool has_given_up = tries && !is_stopped();
      if (loss->is_certain || (has_given_up && loss->is_unfinished)) note_damage(loss->cause);
      if (has_given_up)
        job_.warn(fmt::format("{} is given up, as it did not come back for {:g} s", name_,
                              reconnect_seconds_));
      return nullptr;
    }
    gap_ = steady_seconds() - last_arrival_;
    clock_ = new_clock();
    clock_.resume_at(lost_at + gap_);
    is_damaged = true;
    job_.warn(fmt::format("{} has a gap of {:.1f} s from {:.1f} s: {}, and it was opened again",
                          name_, gap_, lost_at, loss->cause));
    return frame;
  }

  /// Tries ever less often. Null if the time for that runs out, or the source is stopped.
  std::shared_ptr<AVFrame> reconnected(double lost_at, const std::string& cause, bool& was_away) {
    while (steady_seconds() < give_up_at_) {
      for (const double end = std::min(steady_seconds() + pause_, give_up_at_);
           steady_seconds() < end;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        job_.checkpoint();
        if (is_stopped()) return nullptr;
      }
      pause_ = std::min(2 * pause_, kLongestBackOffSeconds);
      try {
        demuxer_.reconnect();
        decoder_ = decoder_for(demuxer_.stream(), threads_);
        is_draining_ = has_met_a_keyframe_ = false;
        connected_ = steady_seconds();
        if (std::shared_ptr<AVFrame> frame = decode()) return frame;
      } catch (const Error&) {
        job_.checkpoint();
      }
      was_away = true;
      job_.warn(fmt::format("{} stopped at {:.1f} s ({}), and is tried again for up to {:g} s",
                            name_, lost_at, cause, reconnect_seconds_));
    }
    return nullptr;
  }

  /// FFmpeg ignores their orientation. Deeper ones stay with it, as its scale is the same for all.
  [[nodiscard]] bool is_of_plain_images() const {
    const std::string_view format = demuxer_.format().iformat->name;
    if (format != "png_pipe" && format != "tiff_pipe") return false;
    const auto* pixels =
        av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(demuxer_.stream().codecpar->format));
    return pixels != nullptr && pixels->comp[0].depth <= 8;
  }

  std::optional<Frame> next_image() {
    while (const AVPacket* packet = demuxer_.next()) {
      const std::string_view file(reinterpret_cast<const char*>(packet->data),
                                  static_cast<std::size_t>(packet->size));
      try {
        const Array image = to_8bit(load_image(file, name_, job_));
        has_shown_a_frame_ = true;
        const std::int64_t index = index_++;
        return Frame{.index = index,
                     .time = static_cast<double>(index) / frame_rate,
                     .extent = demuxer_.extent(),
                     .load = [image](Job& /*job*/) { return std::optional(image); }};
      } catch (const Error&) {
        job_.checkpoint();
        note_damage(fmt::format("frame {} cannot be decoded", index_++));
      }
    }
    return finish(), std::nullopt;
  }

  void restart() {
    demuxer_.rewind();
    decoder_ = decoder_for(demuxer_.stream(), threads_);
    resumed_at_.reset();
    ready_ = nullptr;
    index_ = 0;
    is_draining_ = has_met_a_keyframe_ = false;
  }

  /// A jump must give the very frames that decoding from the start would. A container also calls
  /// those keyframes from which the picture is only rebuilt by degrees, so the first frame must
  /// prove to be one.
  bool has_jumped_to(std::int64_t timestamp) {
    const std::shared_ptr<AVFrame> first = decode();
    if (first == nullptr || index_ > 0) return false;
    orientation_for(*first);
    restart();
    resumed_at_ = keyframe_before(demuxer_, first->best_effort_timestamp, timestamp);
    if (!resumed_at_) return false;
    const Keyframe key = *resumed_at_;
    demuxer_.seek(key.timestamp);
    is_on_trial_ = true;
    ready_ = decode();
    is_on_trial_ = false;
    index_ = key.index;
    return ready_ != nullptr && ready_->best_effort_timestamp == key.timestamp &&
           ready_->pict_type == AV_PICTURE_TYPE_I;
  }

  /// What H.264 and HEVC say holds until they say otherwise; each JPEG speaks for itself.
  unsigned orientation_for(const AVFrame& frame) {
    const std::optional<unsigned> own = orientation_of(frame);
    if (!own || (decoder_->codec_id != AV_CODEC_ID_H264 && decoder_->codec_id != AV_CODEC_ID_HEVC))
      return own.value_or(orientation_);
    // FFmpeg 4 gives their quarter turns, 6 and 8, the wrong way round.
    const bool is_reversed = LIBAVCODEC_VERSION_MAJOR < 59 && (*own == 6 || *own == 8);
    return orientation_ = is_reversed ? 14 - *own : *own;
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
    if (!has_met_a_keyframe_ || is_on_trial_) return;
    note_damage(fmt::format("frame {} cannot be decoded", index_++));
  }

  void finish() {
    if (sound_ != nullptr) sound_->note_end();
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
  bool is_on_trial_ = false;  // Frames that a jump has cut off from their references are no damage.
  std::int64_t index_ = 0;
  Demuxer demuxer_;
  unsigned orientation_;  // The stream's, or what a frame has said for those that follow.
  int threads_;
  std::shared_ptr<SoundQueue> sound_;
  double stamp_offset_ = 0;  // Seconds, from the frames' times to their timestamps.

  // Of a camera. Moments are those of steady_seconds.
  double reconnect_seconds_;
  bool is_camera_ = false;
  double gap_ = 0;  // Until a frame has told of it.
  double last_arrival_ = 0;
  double connected_ = 0;
  double give_up_at_ = 0;
  double pause_ = 0;
  std::optional<std::uint32_t> first_before_;  // The checksum with which the last connection began.

  std::shared_ptr<AVFrame> ready_;  // Decoded, and still to be given.
  Clock clock_;
  std::optional<Keyframe> resumed_at_;
  Owned<AVCodecContext> decoder_;
  RgbConverter converter_;
};

}  // namespace

std::shared_ptr<FrameSource> open_reader(std::unique_ptr<ByteSource> bytes, const std::string& url,
                                         const VideoOpening& opening, Job& job) {
  const ErrorCapture quiet;
  return {new Reader(std::move(bytes), url, opening, job), [](const Reader* reader) {
            const ErrorCapture closing;
            delete reader;
          }};
}

}  // namespace inspan::ffmpeg
