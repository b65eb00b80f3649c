#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/job.h"
#include "ops/hough/voting/strip_plan.h"

namespace inspan {

/// How many angles one vector holds on this target.
std::size_t strip_lanes(SimdTarget target);

/// Writes the rows of votes for the angles that the plan was made for.
void vote_in_strips(const StripPlan& plan, const PointBands& points, std::span<const Angle> angles,
                    std::span<std::int32_t> rows, Job& job);

}  // namespace inspan
