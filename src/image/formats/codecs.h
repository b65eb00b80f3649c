#pragma once

#include <string>
#include <string_view>

#include "core/job.h"
#include "inspan/array.h"

// Decoders give an upright image as read_image describes; their errors leave out the file's name.
// Encoders take uint8: PNG, TIFF and WebP with any channels, the others grey or RGB. PNG and PNM
// also take whole numbers of 16 bits, and TIFF any type. `profile` is an ICC profile or empty.

namespace inspan {

bool is_tiff(std::string_view head);

Array decode_png(std::string_view file, Job& job);
Array decode_jpeg(std::string_view file, Job& job);
Array decode_tiff(std::string_view file, Job& job);
Array decode_bmp(std::string_view file, Job& job);
Array decode_pnm(std::string_view file, Job& job);
Array decode_webp(std::string_view file, Job& job);
Array decode_heif(std::string_view file, Job& job);

/// The samples of a 16-bit image, in the host's order of bytes or the other.
std::string as_16bit(const Array& image, bool is_swapped);

std::string encode_png(const Array& image, std::string_view profile);
std::string encode_jpeg(const Array& image, std::string_view profile);
std::string encode_tiff(const Array& image, std::string_view profile);
std::string encode_bmp(const Array& image, std::string_view profile);
std::string encode_pnm(const Array& image, std::string_view profile);
std::string encode_webp(const Array& image, std::string_view profile);

}  // namespace inspan
