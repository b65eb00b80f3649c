#include "image/cascade/stage_bound.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace inspan {

StageBounds::StageBounds(const CascadeModel& model, std::int32_t max_gain)
    : gains(model.leaves.size()), best(model.trees.size()) {
  const auto extremes = [&](std::size_t tree) {
    const Range leaves = model.trees[tree].leaves;
    const auto [low, high] =
        std::ranges::minmax(std::span(model.leaves).subspan(leaves.begin, leaves.size()));
    return std::pair<double, double>(low, high);
  };
  for (const Stage& stage : model.stages) {
    const auto trees = static_cast<double>(stage.trees.size());
    double least = 0;
    double range = 0;
    double magnitude = std::abs(stage.threshold);
    for (std::size_t tree = stage.trees.begin; tree < stage.trees.end; ++tree) {
      const auto [low, high] = extremes(tree);
      least += low;
      range += high - low;
      magnitude += std::max(-low, high);
    }
    // Rounding up adds less than 1 for each tree. With no room for that, all windows pass.
    const double unit = range > 0 ? std::max(0.0, max_gain - trees - 1) / range : 1;
    for (std::size_t tree = stage.trees.begin; tree < stage.trees.end; ++tree) {
      const auto [low, high] = extremes(tree);
      const Range leaves = model.trees[tree].leaves;
      for (std::size_t leaf = leaves.begin; leaf < leaves.end; ++leaf) {
        gains[leaf] = static_cast<std::int32_t>(std::ceil((model.leaves[leaf] - low) * unit));
      }
      best[tree] = static_cast<std::int32_t>(std::ceil((high - low) * unit));
    }
    const double rounding = 0x1p-50 * (trees + 4) * magnitude;  // Of the exact sum, and of these.
    const double needed = std::ceil((stage.threshold - least - rounding) * unit);
    needs.push_back(static_cast<std::int32_t>(std::clamp(needed, 0.0, max_gain + 1.0)));
  }
}

}  // namespace inspan
