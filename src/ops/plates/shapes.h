#pragma once

#include "inspan/array.h"
#include "ops/plates/decoding.h"

namespace inspan {

/// How like each sign's plain strokes a black glyph on white is, from 0 to 1. A character gets
/// about 0.95 for its own sign in most faces, and anything else less than 0.85 for all.
using Similarity = std::array<float, kPlateSigns.size()>;
Similarity similarity_of(const Array& glyph);

}  // namespace inspan
