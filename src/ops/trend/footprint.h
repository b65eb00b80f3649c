#pragma once

#include "ops/trend/observations.h"
#include "terrain/polynomial/maps.h"

namespace inspan {

/// `count` is the number of valid heights.
Footprint footprint_of(const Observations& data, std::size_t count, Job& job);

}  // namespace inspan
