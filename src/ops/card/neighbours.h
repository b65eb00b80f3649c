#pragma once

#include <vector>

#include "ops/card/outline.h"
#include "ops/card/quads.h"

namespace inspan {

/// A card's sides may run on to those of the next card, or to a line in the table's grain. Such an
/// outline has the ground showing in it, and is divided into its cards or dropped.
std::vector<CardOutline> without_neighbours(const std::vector<CardOutline>& outlines,
                                            const CardShape& shape, const PixelSampler& sampler);

}  // namespace inspan
