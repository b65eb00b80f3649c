#pragma once

#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// The orientation, 1 to 8, in an Exif block that starts at its TIFF header. 1 (upright) if it has
/// none or is damaged, which is what viewers show then.
unsigned exif_orientation(std::string_view exif);

/// Undoes a TIFF or Exif orientation.
Array upright(const Array& image, unsigned orientation);

}  // namespace inspan
