#include "ops/hough/voting/strip_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace inspan {
namespace {

// Rough processor cycles; only their ratios matter.
constexpr double kSingleVoteCost = 2.5;
constexpr double kPointCost = 4.5;
constexpr double kStretchCost = 20;
constexpr double kBlockCostPerLane = 14;
constexpr double kMaxPointsPerFlush = 240;

// Below this, float32 errs by less than kRoundingMargin in a vote and its window's start together.
constexpr double kLargestBin = 1 << 18;
constexpr float kRoundingMargin = 0.25;
// The window starts at an even bin, which can cost two.
constexpr float kWidestSpan = kWindowBins - 2 - 2 * kRoundingMargin;

/// Whether every bin is small enough to be exact, and every count fits 16 bits.
bool suits_strips(const HoughSpace& space) {
  const auto longer_side = static_cast<double>(std::max(space.width(), space.height()));
  const double reach = 2 * longer_side + 4 * kBandPixels * kMaxSlabBands;
  return reach / space.rho_step() < kLargestBin &&
         (1.5 * space.rho_step() + 1) * longer_side < 65536;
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
  const double density =
      static_cast<double>(points) / static_cast<double>(space.width() * space.height());
  double best_cost = density * kSingleVoteCost * static_cast<double>(angles.size());
  const auto vectors = static_cast<double>(ceil_div(angles.size(), lanes));
  const std::size_t image_bands =
      ceil_div(is_upright ? space.height() : space.width(), kBandPixels);
  std::array<float, kMaxGroupAngles> low{};  // The extremes of a block one pixel wide.
  std::array<float, kMaxGroupAngles> high{};
  for (std::size_t band = 0; band < std::min(kMaxSlabBands, image_bands); ++band) {
    const auto top = static_cast<float>(band * kBandPixels);
    const float shift = std::rint(static_cast<float>(lean) * top);
    plan.shift[band] = static_cast<std::int32_t>(shift);
    auto width = static_cast<std::int32_t>(kMaxStripWidth);
    for (std::size_t lane = 0; lane < angles.size(); ++lane) {  // Written so that it vectorises.
      const float first = plan.along[lane] * shift + plan.across[lane] * top;
      const float last = first + plan.across[lane] * static_cast<float>(kBandPixels - 1);
      low[lane] = std::min(low[lane], std::min(first, last));
      high[lane] = std::max(high[lane], std::max(first, last));
      const float room = kWidestSpan - (high[lane] - low[lane]);
      const float pixels = 1 + room / (std::abs(plan.along[lane]) + 1e-4F);  // Below 1 if no room.
      width = std::min(width, static_cast<std::int32_t>(pixels));
    }
    if (width < 1) break;

    const double stretches = 1 / (width * static_cast<double>(kBandPixels));
    const double blocks =
        std::max(stretches / static_cast<double>(band + 1), density / kMaxPointsPerFlush);
    const double cost =
        stretches * kStretchCost +
        vectors * (density * kPointCost + blocks * kBlockCostPerLane * static_cast<double>(lanes));
    if (plan.bands > 0 && cost > 1.1 * best_cost) break;  // Strips only get narrower from here.
    if (cost >= best_cost) continue;
    best_cost = cost;
    plan.bands = band + 1;
    plan.width = static_cast<std::size_t>(width);
    for (std::size_t lane = 0; lane < angles.size(); ++lane) {
      // The half turns the floor of this bound into one for rounding to nearest.
      plan.below[lane] = low[lane] +
                         std::min(0.0F, plan.along[lane] * static_cast<float>(width - 1)) + 0.5F -
                         kRoundingMargin;
    }
  }
  if (plan.bands == 0) return std::nullopt;
  plan.cost = best_cost / static_cast<double>(angles.size());
  return plan;
}

std::size_t best_group_size(const HoughSpace& space, std::size_t lanes, std::size_t points,
                            std::size_t most) {
  constexpr std::size_t kFewest = 4;  // vote_singly takes these many together.
  std::size_t best = std::max(lanes, kFewest);
  double best_cost = std::numeric_limits<double>::infinity();
  const auto angles = space.angles();
  for (std::size_t size = best; size <= std::min({most, kMaxGroupAngles, angles.size()});
       size *= 2) {
    // An eighth of the way round, lines lean about as much as they do on average.
    const auto plan =
        plan_strips(space, angles.subspan((angles.size() - size) / 8, size), lanes, points);
    if (!plan || plan->cost >= best_cost) break;
    best = size;
    best_cost = plan->cost;
  }
  return best;
}

}  // namespace inspan
