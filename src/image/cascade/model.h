#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/numbers.h"
#include "inspan/box.h"

namespace inspan {

/// So the sum of a window's squares fits 32 bits.
constexpr std::int32_t kLargestWindowSide = 256;

/// A tilted one hangs from its top corner (x, y): `width` down to the right, `height` to the left.
struct WeightedBox {
  Box box;
  float weight = 0;
};

/// Haar: the weighted sum of boxes. LBP: the first box is the top left cell of a grid of 3 x 3.
struct Feature {
  std::array<WeightedBox, 3> boxes{};  ///< Those that are not used are all zero.
  bool is_tilted = false;
};

struct TreeNode {
  Feature feature;
  float threshold = 0;                   ///< Haar: a lower value goes left.
  std::array<std::uint32_t, 8> codes{};  ///< LBP: a code whose bit is set goes left.
  /// Left, then right: the index of a node, or the complement of the index of a leaf.
  std::array<std::int32_t, 2> children{};
};

struct Tree {
  std::size_t root = 0;
  Range leaves;
};

struct Stage {
  Range trees;
  float threshold = 0;  ///< A window whose leaves add up to less is rejected.
};

/// A cascade as its file gives it, checked: boxes lie in the window, numbers are finite, and each
/// tree is one.
struct CascadeModel {
  Size window;
  bool is_lbp = false;
  bool has_tilted = false;
  std::vector<Stage> stages;
  std::vector<Tree> trees;
  std::vector<TreeNode> nodes;
  std::vector<float> leaves;

  /// Contrast is measured on the window without its outermost pixels.
  [[nodiscard]] Box inset() const { return {1, 1, window.width - 2, window.height - 2}; }
};

/// Reads either of OpenCV's XML formats. Errors leave out the file's name.
CascadeModel read_cascade_xml(std::string_view xml);

/// A place in an integral image, from the window's corner.
struct Corner {
  std::int32_t x = 0;
  std::int32_t y = 0;
};

/// The box's sum is the first, less the second and third, plus the fourth.
inline std::array<Corner, 4> corners_of(const Box& box, bool is_tilted) {
  const auto [x, y, w, h] = box;
  if (is_tilted) return {{{x, y}, {x - h, y + h}, {x + w, y + w}, {x + w - h, y + w + h}}};
  return {{{x, y}, {x + w, y}, {x, y + h}, {x + w, y + h}}};
}

}  // namespace inspan
