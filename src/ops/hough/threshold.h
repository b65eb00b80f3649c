#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ops/hough/peaks.h"

namespace inspan {

struct StrongPeaks {
  std::vector<Peak> peaks;
  std::int32_t threshold = 0;
};

/// The peaks above the threshold. Without one, it is chosen as docs/hough.md tells.
StrongPeaks strong_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                         std::optional<std::int64_t> threshold, Job& job);

}  // namespace inspan
