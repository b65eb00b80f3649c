#pragma once

#include <optional>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// Reads the commonest PNG files 1.3 to 2.6 times as fast as libpng, which is much of the time of a
/// small request: 8 bits, no palette, transparent colour, interlacing or orientation, and up to
/// 32 MiB of pixels. Gives nothing for any other or for a damaged one, which libpng then reads or
/// refuses.
std::optional<Array> decode_plain_png(std::string_view file);

}  // namespace inspan
