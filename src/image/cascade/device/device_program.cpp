#include "image/cascade/device/device_program.h"

#include "image/cascade/flat_node.h"
#include "image/cascade/stage_bound.h"
#include "schedule/storage.h"

namespace inspan {

namespace {

// As scan.cl declares them.
struct TreeEntry {
  std::int32_t root;
  std::int32_t best_gain;
};

struct StageEntry {
  std::uint32_t first_tree;
  std::uint32_t trees;
  std::int32_t need;
};

}  // namespace

DeviceProgram::DeviceProgram(const CascadeModel& model)
    : recent_tables(std::make_shared<LruCache<const BandTables, 16>>()) {
  std::vector<FlatNode> flat = flatten(model, 1U << 16U, 1U << 31U);
  std::vector<TreeEntry> tree_entries;
  std::vector<StageEntry> stage_entries;
  const StageBounds bounds(model, 1 << 30);
  for (FlatNode& node : flat) {
    for (std::int32_t& child : node.children) {
      if (child < 0) child = ~bounds.gains[~static_cast<std::size_t>(child)];
    }
  }
  tree_entries.reserve(model.trees.size());
  for (std::size_t at = 0; at < model.trees.size(); ++at) {
    tree_entries.push_back({static_cast<std::int32_t>(model.trees[at].root), bounds.best[at]});
  }
  for (std::size_t at = 0; at < model.stages.size(); ++at) {
    const Range own = model.stages[at].trees;
    stage_entries.push_back({static_cast<std::uint32_t>(own.begin),
                             static_cast<std::uint32_t>(own.size()), bounds.needs[at]});
  }
  nodes = storage_with(std::as_bytes(std::span(flat)));
  trees = storage_with(std::as_bytes(std::span(tree_entries)));
  stages = storage_with(std::as_bytes(std::span(stage_entries)));
}

}  // namespace inspan
