#pragma once

#include <cstdint>
#include <span>

#include "core/job.h"
#include "ops/hough/hough_space.h"

namespace inspan {

/// Writes the rows of votes for the angles, with one increment for each vote: the way for few
/// points, coarse angles and fine bins. The points must be followed by kPointPadding more.
void vote_singly(std::span<const std::uint32_t> points, std::span<const Angle> angles,
                 std::span<std::int32_t> rows, Job& job);

}  // namespace inspan
