#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "video/video_input.h"

namespace inspan {

struct FrameChoice {
  std::size_t workers = 1;
  std::int64_t stride = 1;  ///< Frames whose index is a multiple of it are taken.
  double start = 0;
  std::optional<double> end{};  ///< Frames at this time or later are not.
  /// For a blurred film: the frames between those of the stride come too, and it is read a little
  /// beyond `end`, as sound may be stored later than its picture.
  bool is_for_film = false;
};

struct FrameCounts {
  std::int64_t processed = 0;
  std::int64_t dropped = 0;  ///< Of a live source, because no worker was free in time.
};

/// Runs on a worker, with a job of its own, and returns what is left to do in order.
using FrameWork =
    std::function<std::function<void()>(const Frame&, const Array& image, std::size_t turn, Job&)>;

/// One thread decodes, the workers each take whole frames, and the caller finishes them in order.
/// Only a few frames for each worker are held at a time.
FrameCounts process_frames(FrameSource& source, const FrameChoice& choice, const FrameWork& work,
                           Job& job);

}  // namespace inspan
