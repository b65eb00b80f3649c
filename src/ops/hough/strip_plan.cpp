#include "ops/hough/strip_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace inspan {
namespace {

// Rough processor cycles; only their ratios matter.
constexpr double kSingleVoteCost = 2.5;
constexpr double kPointCost = 4.5;
constexpr double kStretchCost = 9;
constexpr double kBlockCostPerLane = 14;
constexpr double kMostPointsPerFlush = 240;

// Below this, float32 errs by less than kRoundingMargin in a vote and its window's start together.
constexpr double kLargestBin = 1 << 18;
constexpr double kRoundingMargin = 0.25;
// The window starts at an even bin, which can cost two.
constexpr double kWidestSpan = kWindowBins - 2 - 2 * kRoundingMargin;

/// Whether every bin is small enough to be exact, and every count fits 16 bits.
bool suits_strips(const HoughSpace& space) {
  const auto longer_side = static_cast<double>(std::max(space.width(), space.height()));
  const double reach = 2 * longer_side + 4 * kBandPixels * kMaxSlabBands;
  return reach / space.rho_step() < kLargestBin && (1.5 * space.rho_step() + 1) * longer_side < 65536;
}

}  // namespace

std::optional<StripPlan> plan_strips(const HoughSpace& space, std::span<const Angle> angles,
                                     std::size_t lanes, std::size_t points) {
  if (lanes < 4 || !suits_strips(space)) return std::nullopt;
  StripPlan plan;
  const double mean_cosine = angles.front().cosine + angles.back().cosine;
  const double mean_sine = angles.front().sine + angles.back().sine;
  const bool is_upright = std::abs(mean_cosine) >= std::abs(mean_sine);
  const double lean = is_upright ? -mean_sine / mean_cosine : -mean_cosine / mean_sine;
  if (!std::isfinite(lean)) return std::nullopt;
  plan.of = is_upright ? PointBands::Of::rows : PointBands::Of::columns;
  for (std::size_t lane = 0; lane < angles.size(); ++lane) {
    plan.along[lane] = is_upright ? angles[lane].cosine : angles[lane].sine;
    plan.across[lane] = is_upright ? angles[lane].sine : angles[lane].cosine;
  }

  // Costs are for each pixel of the image.
  const double density = static_cast<double>(points) / static_cast<double>(space.width() * space.height());
  double best_cost = density * kSingleVoteCost * static_cast<double>(angles.size());
  const std::size_t image_bands = ceil_div(is_upright ? space.height() : space.width(), kBandPixels);
  std::array<double, kMaxLanes> low{};  // The extremes of a block one pixel wide.
  std::array<double, kMaxLanes> high{};
  for (std::size_t band = 0; band < std::min(kMaxSlabBands, image_bands); ++band) {
    const auto top = static_cast<double>(band * kBandPixels);
    plan.shift[band] = static_cast<std::int32_t>(std::lround(lean * top));
    double widest = kMaxStripWidth;
    for (std::size_t lane = 0; lane < angles.size(); ++lane) {
      const double first = plan.along[lane] * static_cast<double>(plan.shift[band]) + plan.across[lane] * top;
      const double last = first + plan.across[lane] * static_cast<double>(kBandPixels - 1);
      low[lane] = std::min({low[lane], first, last});
      high[lane] = std::max({high[lane], first, last});
      const double room = kWidestSpan - (high[lane] - low[lane]);
      widest = room <= 0 ? 0 : std::min(widest, 1 + room / std::abs(plan.along[lane]));
    }
    const double width = std::floor(widest);
    if (width < 1) break;

    const double stretches = 1 / (width * kBandPixels);
    const double blocks = std::max(stretches / static_cast<double>(band + 1), density / kMostPointsPerFlush);
    const double cost = density * kPointCost + stretches * kStretchCost +
                        blocks * kBlockCostPerLane * static_cast<double>(lanes);
    if (cost >= best_cost) continue;
    best_cost = cost;
    plan.bands = band + 1;
    plan.width = static_cast<std::size_t>(width);
    for (std::size_t lane = 0; lane < angles.size(); ++lane) {
      // The half turns the floor of this bound into one for rounding to nearest.
      plan.below[lane] = static_cast<float>(low[lane] + std::min(0.0, plan.along[lane] * (width - 1)) + 0.5 - kRoundingMargin);
    }
  }
  if (plan.bands == 0) return std::nullopt;
  return plan;
}

}  // namespace inspan
