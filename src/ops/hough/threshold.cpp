#include "ops/hough/threshold.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace inspan {
namespace {

constexpr double kShareOfShorterSide = 0.15;
constexpr double kMaxShareOfShorterSide = 0.8;
constexpr double kShareOfStrongest = 0.2;

/// For some of the angles, in rising order, the votes that a line through the busiest part of the
/// image gets from texture alone: the highest mean over a run of bins, which is too long for one
/// real line to raise it much.
std::vector<double> votes_by_chance(const HoughSpace& space, std::span<const std::int32_t> votes) {
  constexpr std::size_t kRunsInRow = 20;
  constexpr std::size_t kShortestRun = 16;
  constexpr std::size_t kAnglesTried = 24;
  const std::size_t cells = space.row_cells();
  const std::size_t run = std::max(kShortestRun, cells / kRunsInRow);
  const std::size_t angles = space.angles().size();
  std::vector<double> highest;
  for (std::size_t angle = 0; angle < angles; angle += ceil_div(angles, kAnglesTried)) {
    std::int64_t most = 0;
    for (std::size_t first = 0; first + run <= cells; first += run / 2) {
      const auto some = votes.subspan(angle * cells + first, run);
      most = std::max(most, std::reduce(some.begin(), some.end(), std::int64_t{0}));
    }
    highest.push_back(static_cast<double>(most) / static_cast<double>(run));
  }
  std::ranges::sort(highest);
  return highest;
}

std::int32_t min_automatic_threshold(const HoughSpace& space, std::span<const std::int32_t> votes) {
  const auto side = static_cast<double>(std::min(space.width(), space.height()));
  // The very highest levels are left out: at those angles many real lines may run side by side.
  const std::vector<double> levels = votes_by_chance(space, votes);
  const double busy = levels[levels.size() * 7 / 8];
  // At 45 degrees, some bins take two diagonals of pixels where the mean is the root of two.
  const double diagonal = std::numbers::sqrt2 * levels[levels.size() / 2];
  const double stands_out =
      std::max(busy + 5 * std::sqrt(busy), diagonal + 3 * std::sqrt(diagonal));
  return static_cast<std::int32_t>(std::max(
      1.0, std::clamp(stands_out, kShareOfShorterSide * side, kMaxShareOfShorterSide * side)));
}

}  // namespace

StrongPeaks strong_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                         std::optional<std::int64_t> threshold, Job& job) {
  StrongPeaks found;
  found.threshold =
      threshold ? static_cast<std::int32_t>(*threshold) : min_automatic_threshold(space, votes);
  found.peaks = find_peaks(space, votes, found.threshold, job);
  if (!threshold && !found.peaks.empty()) {
    found.threshold = std::max(found.threshold,
                               static_cast<std::int32_t>(kShareOfStrongest * found.peaks[0].votes));
    std::erase_if(found.peaks, [&](const Peak& peak) { return peak.votes <= found.threshold; });
  }
  return found;
}

}  // namespace inspan
