#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/job.h"
#include "ops/hough/hough_space.h"

namespace inspan {

struct Peak {
  std::int32_t votes;
  std::uint32_t angle;
  std::int32_t bin;

  bool operator==(const Peak&) const = default;
};

/// The cells with more than `threshold` votes that top their four neighbours, a tie going to the
/// earlier angle or bin. In order of votes down, then angle, then bin.
std::vector<Peak> find_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                             std::int32_t threshold, Job& job);

}  // namespace inspan
