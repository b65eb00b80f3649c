#include "image/cascade/flat_node.h"

#include <algorithm>

namespace inspan {

std::vector<FlatNode> flatten(const CascadeModel& model, std::uint32_t row_stride,
                              std::uint32_t tilted_offset) {
  const auto offset = [&](Corner corner) {
    return static_cast<std::uint32_t>(corner.x) + static_cast<std::uint32_t>(corner.y) * row_stride;
  };
  std::vector<FlatNode> nodes;
  nodes.reserve(model.nodes.size());
  for (const TreeNode& node : model.nodes) {
    FlatNode& flat = nodes.emplace_back();
    flat.threshold = node.threshold;
    flat.children = node.children;
    const Feature& feature = node.feature;
    auto* word = flat.words.data();
    if (model.is_lbp) {
      const Box& cell = feature.boxes[0].box;
      for (const int line : {0, 1, 2, 3}) *word++ = offset({cell.x + line * cell.width, 0});
      for (const int line : {0, 1, 2, 3}) *word++ = offset({0, cell.y + line * cell.height});
      std::ranges::copy(node.codes, word);
      continue;
    }
    std::ranges::transform(feature.boxes, flat.weights.begin(), &WeightedBox::weight);
    for (const WeightedBox& part : feature.boxes) {
      for (const Corner corner : corners_of(part.box, feature.is_tilted)) {
        *word++ = offset(corner) + (feature.is_tilted ? tilted_offset : 0);
      }
    }
  }
  return nodes;
}

}  // namespace inspan
