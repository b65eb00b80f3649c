#pragma once

#include <vector>

#include "ops/trend/fit.h"
#include "terrain/polynomial/maps.h"

namespace inspan {

/// For each fit, side by side: a caption, a map and a view from the south-west. RGB.
Array picture_of(const std::vector<Fit>& fits, Interval heights, bool is_y_down, bool is_shaded,
                 Job& job);

}  // namespace inspan
