#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "inspan/array.h"
#include "video/formats/ffmpeg/libraries.h"

namespace inspan::ffmpeg {

/// Turns decoded frames into RGB, with the levels that FFmpeg's own program and OpenCV give.
/// Any thread may call it.
class RgbConverter {
 public:
  /// RGBA if the frame has alpha. Its rows are stretched to `width`.
  Array convert(const AVFrame& frame, int width);

 private:
  struct Scaler {
    std::array<int, 6> made_for{};
    Owned<SwsContext> context;
  };

  Scaler borrow(const AVFrame& frame, int width, AVPixelFormat target);

  std::mutex mutex_;
  std::vector<Scaler> idle_;
};

}  // namespace inspan::ffmpeg
