#pragma once

#include "ops/trend/observations.h"

namespace inspan {

/// `count` is the number of valid heights. It is exact for a grid, unless that is riddled with
/// holes.
Outline outline_of(const Observations& data, std::size_t count, std::size_t degree, Job& job);

Interval height_range_of(const Observations& data, Job& job);

/// As no_data, it says that every height is one.
constexpr double kNoMark = 1e308;

/// Throws if either end of `heights` is a usual mark for no data, and stands far from the rest.
void refuse_undeclared_marks(const Observations& data, Interval heights, Job& job);

}  // namespace inspan
