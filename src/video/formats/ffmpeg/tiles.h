#pragma once

#include <optional>

#include "inspan/array.h"
#include "video/formats/ffmpeg/demuxer.h"

namespace inspan::ffmpeg {

/// The upright picture of a file that holds it in tiles, as phones' HEIC files do. FFmpeg gives
/// each tile as a stream, from version 7 on. Nothing for any other file.
std::optional<Array> tiled_picture(Demuxer& demuxer);

}  // namespace inspan::ffmpeg
