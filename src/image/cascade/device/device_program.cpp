#include "image/cascade/device/device_program.h"

#include "image/cascade/stage_bound.h"

namespace inspan {

DeviceProgram::DeviceProgram(const CascadeModel& model)
    : nodes(flatten(model, 1U << 16U, 1U << 31U)) {
  const StageBounds bounds(model, 1 << 30);
  for (FlatNode& node : nodes) {
    for (std::int32_t& child : node.children) {
      if (child < 0) child = ~bounds.gains[~static_cast<std::size_t>(child)];
    }
  }
  for (std::size_t at = 0; at < model.trees.size(); ++at) {
    trees.push_back({static_cast<std::int32_t>(model.trees[at].root), bounds.best[at]});
  }
  for (std::size_t at = 0; at < model.stages.size(); ++at) {
    const Range own = model.stages[at].trees;
    stages.push_back({static_cast<std::uint32_t>(own.begin), static_cast<std::uint32_t>(own.size()),
                      bounds.needs[at]});
  }
}

}  // namespace inspan
