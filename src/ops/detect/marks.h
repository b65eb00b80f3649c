#pragma once

#include <vector>

#include "inspan/array.h"
#include "inspan/tracks.h"

// What was found, shown in the image. The pictures are RGB.

namespace inspan {

std::vector<Box> boxes_of(const std::vector<Detection>& found);

Array with_outlines(const Array& image, const std::vector<Box>& boxes);
/// Each box is widened by a tenth on every side, as a face's box leaves out its chin and ears.
Array with_blur(const Array& image, const std::vector<Box>& boxes);
/// In 8 or 16 bits, with the image's own channels.
std::vector<Array> crops_of(const Array& image, const std::vector<Box>& boxes);

}  // namespace inspan
