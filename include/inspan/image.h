#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "inspan/array.h"

namespace inspan {

/// Reads a PNG, JPEG, TIFF, BMP, PNM or .npy image, upright, whatever its extension.
/// The shape is (height, width), or (height, width, channels) for grey+alpha, RGB and RGBA.
/// Samples of 16 bits come as int32.
INSPAN_API Array read_image(const std::filesystem::path& file);

/// The same for the contents of a file.
INSPAN_API Array decode_image(std::span<const std::byte> contents);

/// Writes the format that the extension names, whole or not at all. TIFF and .npy keep any
/// type, and PNG and PNM whole numbers of 16 bits; all else is scaled to 8 bits.
INSPAN_API void write_image(const std::filesystem::path& file, const Array& image);

}  // namespace inspan
