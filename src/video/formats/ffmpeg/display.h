#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "video/formats/ffmpeg/libraries.h"

namespace inspan::ffmpeg {

// Exif's orientations, 1 to 8; nothing where none is stated.
std::optional<unsigned> orientation_in(std::span<const std::uint8_t> display_matrix);
std::optional<unsigned> orientation_of(const AVStream& stream);
std::optional<unsigned> orientation_of(const AVFrame& frame);

/// The frame's width in square pixels.
int displayed_width(AVFormatContext& format, AVStream& stream, AVFrame& frame);

}  // namespace inspan::ffmpeg
