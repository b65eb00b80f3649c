#pragma once

#include "ops/trend/observations.h"

namespace inspan {

/// `count` is the number of valid heights. It is exact for a grid, unless that is riddled with
/// holes.
Outline outline_of(const Observations& data, std::size_t count, Job& job);

Interval height_range_of(const Observations& data, Job& job);

/// Throws if either end of `heights` is a usual mark for no data, and stands far from the rest.
void refuse_undeclared_marks(const Observations& data, Interval heights, Job& job);

}  // namespace inspan
