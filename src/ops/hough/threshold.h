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
  std::int64_t points = 0;  ///< That voted.

  /// Drops those at or below the threshold, which first rises with the strongest if it may.
  void drop_weak(bool may_rise);
  bool operator==(const StrongPeaks&) const = default;
};

/// The votes that a line through the busiest part of the image gets from texture alone are judged
/// at some of the angles, by the highest sum over a run of bins. That is too long for one real line
/// to raise it much. Runs overlap by half.
struct ChanceRuns {
  static constexpr std::size_t kMostAngles = 24;

  explicit ChanceRuns(const HoughSpace& space);

  std::size_t length;
  std::size_t angle_step;
  std::size_t angles;
};

/// From those highest sums. peaks.cl follows it roughly.
std::int32_t min_automatic_threshold(const HoughSpace& space, std::vector<std::int64_t> busiest);

/// The peaks above the threshold. Without one, it is chosen as docs/hough.md tells.
StrongPeaks strong_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                         std::optional<std::int64_t> threshold, Job& job);

}  // namespace inspan
