#pragma once

#include <cstdint>
#include <vector>

#include "image/cascade/model.h"

namespace inspan {

/// Leaves as small whole numbers, rounded so that a window whose gains in a stage add up to less
/// than the stage needs is certain to fail it.
struct StageBounds {
  /// No window's gains in a stage exceed `max_gain`, which must be far above its count of trees
  /// for the bound to be close.
  StageBounds(const CascadeModel& model, std::int32_t max_gain);

  std::vector<std::int32_t> gains;  ///< For each leaf. A tree's least is 0.
  std::vector<std::int32_t> best;   ///< For each tree.
  std::vector<std::int32_t> needs;  ///< For each stage: 0 to max_gain + 1.
};

}  // namespace inspan
