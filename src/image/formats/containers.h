#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inspan {

enum class ImageCount : std::uint8_t { one, several, undecided };

/// Whether a JPEG, PNG, PNM or BMP file that begins so goes on with another frame. The
/// further images that a camera appends to a photograph are none.
ImageCount count_images(std::string_view head);

bool is_webp(std::string_view head);
/// The contents of a WebP file's first chunk of that type; empty if it has none.
std::string_view webp_chunk(std::string_view file, std::string_view type);

/// The ICC profile of an image's file; empty if it has none that can be read.
std::string colour_profile_of(std::string_view file);

}  // namespace inspan
