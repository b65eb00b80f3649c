#pragma once

#include "video/formats/ffmpeg/libraries.h"

namespace inspan::ffmpeg {

/// Throws if there is none for the stream, or its frames are too large.
Owned<AVCodecContext> decoder_for(const AVStream& stream, int threads);

}  // namespace inspan::ffmpeg
