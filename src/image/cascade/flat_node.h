#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "image/cascade/model.h"

namespace inspan {

/// A node with its corners as offsets in an integral image. scan.cl declares the same struct.
struct FlatNode {
  /// Haar: four corners for each box. LBP: four columns, four rows, then the node's codes.
  std::array<std::uint32_t, 16> words{};
  std::array<float, 3> weights{};
  float threshold = 0;
  std::array<std::int32_t, 2> children{};
};

/// Offsets are x + y * `row_stride`, and `tilted_offset` more in the tilted integral.
std::vector<FlatNode> flatten(const CascadeModel& model, std::uint32_t row_stride,
                              std::uint32_t tilted_offset);

}  // namespace inspan
