#pragma once

#include <vector>

#include "core/job.h"
#include "inspan/card.h"

namespace inspan {

/// Largest first. The image and any background are 8-bit grey or RGB, of one shape.
std::vector<Card> find_cards(const Array& image, const std::optional<Array>& background,
                             const CardParameters& parameters, Job& job);

}  // namespace inspan
