#pragma once

#include <cstdint>
#include <optional>

#include "video/formats/ffmpeg/demuxer.h"

namespace inspan::ffmpeg {

struct Keyframe {
  std::int64_t timestamp = 0;
  std::int64_t index = 0;
};

/// Reads the packets from the first on, for the last keyframe that is not after `wanted`. Nothing
/// unless each packet before it is plainly one frame, so that they can be counted without decoding.
/// `first_shown` is the timestamp of the frame with the index 0.
std::optional<Keyframe> keyframe_before(Demuxer& demuxer, std::int64_t first_shown,
                                        std::int64_t wanted);

}  // namespace inspan::ffmpeg
