#pragma once

#include "ops/plates/reader.h"

namespace inspan {

/// Where a part of a grey image has a short row of upright strokes with calm ground above and
/// below, as a plate of either polarity has. Each box is about as high as the characters; the
/// likeliest come first.
PlatePlaces stroke_places(const Array& grey, const Box& region, Job& job);

}  // namespace inspan
