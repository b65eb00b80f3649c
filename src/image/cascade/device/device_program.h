#pragma once

#include <cstdint>
#include <vector>

#include "image/cascade/flat_node.h"

namespace inspan {

/// The cascade as scan.cl reads it; that file declares the same structs.
struct DeviceProgram {
  struct TreeEntry {
    std::int32_t root;
    std::int32_t best_gain;
  };
  struct StageEntry {
    std::uint32_t first_tree;
    std::uint32_t trees;
    std::int32_t need;
  };

  explicit DeviceProgram(const CascadeModel& model);

  /// A corner is x + (y << 16), with the top bit set if it is tilted. A leaf is the complement of
  /// its gain.
  std::vector<FlatNode> nodes;
  std::vector<TreeEntry> trees;
  std::vector<StageEntry> stages;
};

}  // namespace inspan
