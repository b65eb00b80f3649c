#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/job.h"
#include "inspan/array.h"
#include "schema/operation.h"

namespace inspan {

/// Seconds. Times are products of a time base, so one that is meant to be round may be just off.
constexpr double kTimeSlack = 1e-6;

struct Frame {
  std::int64_t index = 0;
  double time = 0;    ///< Seconds.
  double extent = 0;  ///< How far into the source it lies, 0 to 1; 0 if that is not known.
  std::string file{};
  /// The upright image; nothing if it proves unreadable. For any thread, while the source lives.
  std::function<std::optional<Array>(Job&)> load{};
  /// Of a camera: the seconds for which it was lost since the frame before.
  std::optional<double> gap{};
  bool is_chosen = true;  ///< By the stride. Others are searched only for a blurred film.
};

/// What a video's RGB means, by the numbers of ITU-T H.273, in which 2 is "not stated".
struct VideoColours {
  int primaries = 2;
  int transfer = 2;
  int matrix = 2;

  /// PQ or HLG.
  [[nodiscard]] bool is_hdr() const { return transfer == 16 || transfer == 18; }
};

/// Gives a video's frames in order. `next` and `skip_to` are for one thread, the rest for any.
class FrameSource {
 public:
  FrameSource() = default;
  FrameSource(const FrameSource&) = delete;
  FrameSource& operator=(const FrameSource&) = delete;
  virtual ~FrameSource() = default;

  /// Nothing at the end.
  virtual std::optional<Frame> next() = 0;
  /// Before the first frame: lets it pass over some of those before this time.
  virtual void skip_to(double /*time*/) {}

  /// Makes the video end here, even if `next` is waiting for more of it.
  void stop() { is_stopped_ = true; }
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }

  /// It does not wait for its reader.
  bool is_live = false;
  /// Frames a second, as the source states it.
  double frame_rate = 25;
  /// Seconds; 0 if that is not known.
  double duration = 0;
  VideoColours colours;
  /// Set, with a warning, when a part of it could not be read.
  std::atomic<bool> is_damaged{false};

 private:
  std::atomic<bool> is_stopped_{false};
};

/// A video as an operation's input, with what takes its results as they come. Each of those may be
/// empty. They are called in order, on the operation's own thread.
struct VideoInput {
  std::shared_ptr<FrameSource> source;

  /// Given this, the operation keeps no frames for its result.
  std::function<void(const Records&)> on_frames{};
  std::function<void(const Records&)> on_tracks{};
  std::function<void(const Array& image, double time)> on_picture{};
  std::function<void(const Array& image, double time)> on_blurred{};
  std::function<void(const std::vector<Array>& crops, std::int64_t index)> on_crops{};
  std::function<void()> on_end{};  ///< Not called after a failure.
};

/// The frames along the first of an array's four axes.
std::shared_ptr<FrameSource> frames_of_array(const Array& video, double frame_rate);

/// An input of the kind image_or_video, unless it is an image.
std::optional<VideoInput> video_in(const Value& input, double frame_rate);

}  // namespace inspan
