#pragma once

#include <vector>

#include "ops/card/quads.h"

namespace inspan {

/// Adds a clockwise quad for each blob of the mask whose convex hull nearly is one. The hull
/// bridges the notch that a thumb leaves.
void add_blob_quads(const Array& mask, const CardShape& shape, std::vector<Quad>& quads, Job& job);

}  // namespace inspan
