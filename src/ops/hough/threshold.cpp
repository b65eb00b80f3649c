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
constexpr std::size_t kRunsInRow = 20;
constexpr std::size_t kShortestRun = 16;

std::vector<std::int64_t> busiest_runs(const HoughSpace& space,
                                       std::span<const std::int32_t> votes) {
  const ChanceRuns runs(space);
  const std::size_t cells = space.row_cells();
  std::vector<std::int64_t> busiest(runs.angles);
  for (std::size_t at = 0; at < runs.angles; ++at) {
    for (std::size_t first = 0; first + runs.length <= cells; first += runs.length / 2) {
      const auto some = votes.subspan(at * runs.angle_step * cells + first, runs.length);
      busiest[at] = std::max(busiest[at], std::reduce(some.begin(), some.end(), std::int64_t{0}));
    }
  }
  return busiest;
}

}  // namespace

ChanceRuns::ChanceRuns(const HoughSpace& space)
    : length(std::max(kShortestRun, space.row_cells() / kRunsInRow)),
      angle_step(ceil_div(space.angles().size(), kMostAngles)),
      angles(ceil_div(space.angles().size(), angle_step)) {}

std::int32_t min_automatic_threshold(const HoughSpace& space, std::vector<std::int64_t> busiest) {
  const auto side = static_cast<double>(std::min(space.width(), space.height()));
  std::ranges::sort(busiest);
  const auto level = [&](std::size_t rank) {
    return static_cast<double>(busiest[rank]) / static_cast<double>(ChanceRuns(space).length);
  };
  // The very highest levels are left out: at those angles many real lines may run side by side.
  const double busy = level(busiest.size() * 7 / 8);
  // At 45 degrees, some bins take two diagonals of pixels where the mean is the root of two.
  const double diagonal = std::numbers::sqrt2 * level(busiest.size() / 2);
  const double stands_out =
      std::max(busy + 5 * std::sqrt(busy), diagonal + 3 * std::sqrt(diagonal));
  return static_cast<std::int32_t>(std::max(
      1.0, std::clamp(stands_out, kShareOfShorterSide * side, kMaxShareOfShorterSide * side)));
}

void StrongPeaks::drop_weak(bool may_rise) {
  if (may_rise && !peaks.empty())
    threshold = std::max(threshold, static_cast<std::int32_t>(kShareOfStrongest * peaks[0].votes));
  while (!peaks.empty() && peaks.back().votes <= threshold) peaks.pop_back();
}

StrongPeaks strong_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                         std::optional<std::int64_t> threshold, Job& job) {
  StrongPeaks found;
  found.threshold = threshold ? static_cast<std::int32_t>(*threshold)
                              : min_automatic_threshold(space, busiest_runs(space, votes));
  found.peaks = find_peaks(space, votes, found.threshold, job);
  found.drop_weak(!threshold);
  const auto row = votes.first(space.row_cells());  // Each point votes once at each angle.
  found.points = std::reduce(row.begin(), row.end(), std::int64_t{0});
  return found;
}

}  // namespace inspan
