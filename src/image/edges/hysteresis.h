#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/job.h"

namespace inspan {

/// The second half of Canny's detector, on rows of `width` ridge strengths: 255 for those above
/// `high`, and for those above `low` that are linked to one by sides or corners; else 0. `mask` has
/// a byte for each.
void hysteresis(std::span<const std::int16_t> ridges, std::size_t width, std::int16_t low,
                std::int16_t high, std::uint8_t* mask, Job& job);

}  // namespace inspan
