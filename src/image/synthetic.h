#pragma once

#include <cstdint>

#include "image/pixels.h"

// Images for samples and known answers, the same on every machine.

namespace inspan {

/// Every sample is drawn on its own.
Array noise_image(const ImageSize& size, std::uint32_t seed);

/// Overlapping oblongs of many sizes and shades. `left` and `top` choose a part of the endless
/// pattern that the seed stands for.
Array patchwork(const ImageSize& size, std::uint32_t seed, std::uint32_t left = 0,
                std::uint32_t top = 0);

}  // namespace inspan
