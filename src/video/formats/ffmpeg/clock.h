#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "video/formats/ffmpeg/libraries.h"

namespace inspan::ffmpeg {

/// Gives each frame its time, also where the stream leaves it out or starts counting anew.
class Clock {
 public:
  Clock() = default;
  /// `may_jump`: the format lets timestamps leap, as MPEG-TS does. In others a gap is a true pause.
  Clock(AVRational base, std::int64_t origin, double frame_seconds, bool may_jump)
      : base_(base), origin_(origin), frame_seconds_(frame_seconds), may_jump_(may_jump) {}

  [[nodiscard]] std::int64_t timestamp_at(double time) const {
    const double origin = origin_ == AV_NOPTS_VALUE ? 0 : static_cast<double>(origin_);
    return std::llround(std::clamp(origin + time * base_.den / base_.num, -9e18, 9e18));
  }

  /// When the next frame is due.
  [[nodiscard]] double expected() const { return expected_; }
  /// For a stream that goes on at this time, with timestamps of its own.
  void resume_at(double time) { shift_ = last_ = expected_ = time; }

  double time_of(const AVFrame& frame) {
    double time = expected_;
    if (const std::int64_t stamp = frame.best_effort_timestamp; stamp != AV_NOPTS_VALUE) {
      if (origin_ == AV_NOPTS_VALUE) origin_ = stamp;
      time = shift_ + seconds(static_cast<double>(stamp) - static_cast<double>(origin_));
      const bool is_new_count =
          time < last_ - kLongestStepBackSeconds ||
          (may_jump_ && time > expected_ + std::max(kLongestStepSeconds, 10 * step_));
      if (is_new_count) shift_ += expected_ - time;
      if (is_new_count || time < last_) time = expected_;
    }
#if LIBAVUTIL_VERSION_MAJOR < 58
    const std::int64_t length = frame.pkt_duration;
#else
    const std::int64_t length = frame.duration;
#endif
    if (std::exchange(has_begun_, true)) step_ = time - last_;
    last_ = time;
    expected_ = time + (length > 0 ? seconds(static_cast<double>(length)) : frame_seconds_);
    return time;
  }

 private:
  /// A longer step is a new count, as where two recordings were joined.
  static constexpr double kLongestStepBackSeconds = 0.5;
  static constexpr double kLongestStepSeconds = 10;  // As in FFmpeg's own program.

  [[nodiscard]] double seconds(double ticks) const { return ticks * base_.num / base_.den; }

  AVRational base_{1, 1};
  std::int64_t origin_ = AV_NOPTS_VALUE;
  double frame_seconds_ = 0;
  bool may_jump_ = false;
  bool has_begun_ = false;
  double step_ = 60;  // The latest. Before there is one, it may be a time-lapse's.
  double shift_ = 0;
  double last_ = 0;
  double expected_ = 0;
};

}  // namespace inspan::ffmpeg
