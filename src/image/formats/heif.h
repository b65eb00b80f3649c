#pragma once

#include <string>
#include <string_view>

// HEIC and AVIF, through libheif, which is opened when it is first needed.

namespace inspan {

/// Whether a file that begins so is a still image of either kind.
bool is_heif(std::string_view head);

/// Its ICC profile, or nothing.
std::string heif_colour_profile(std::string_view file);

/// Its version, its folder and its decoders. Throws if it is not installed.
std::string describe_heif();

}  // namespace inspan
