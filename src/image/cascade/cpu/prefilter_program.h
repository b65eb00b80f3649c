#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "image/cascade/cpu/tile_layout.h"
#include "image/cascade/model.h"

// The cascade in 16-bit integers, as a bound. Each node is turned so that it asks whether a value
// is greater than a limit. Where rounding leaves that in doubt, the window gets the better of the
// two answers, so no window that the exact cascade accepts is lost.

namespace inspan {

/// A 16-bit number in both halves of a word, which a load alone can spread over a vector.
using Doubled = std::uint32_t;

/// Haar: a box's four corners, as corners_of orders them, in bytes.
/// LBP: a node has four of these: its columns, its rows, and a table of 16 bytes in each other.
struct PrefilterTerm {
  std::array<std::uint32_t, 4> offsets{};
  Doubled factor = 0;
};

/// A tree's nodes come with the children first, and work on a stack of gains.
struct PrefilterNode {
  enum class Kind : std::uint8_t {
    stump,   ///< A whole tree, whose lesser leaf gains nothing.
    twig,    ///< Has two leaves.
    branch,  ///< Has a node on its greater side, and a leaf.
    fork,    ///< Has two nodes; that of the greater side came last.
  };
  Kind kind = Kind::stump;
  bool is_root = false;
  /// Terms are multiplied by their factors, and the sum wraps around to the true value. Or, for a
  /// feature too large for that, by 65536ths, and the first `terms_taken` are subtracted.
  bool is_scaled_down = false;
  std::uint16_t terms = 0;
  std::uint16_t terms_taken = 0;
  Doubled start = 0;      ///< With this added, a value that may be greater is above the limit.
  Doubled doubt = 0;      ///< With this taken off again, one that may be lesser is not.
  Doubled threshold = 0;  ///< The limit is the window's contrast times this, over 65536.
  Doubled greater_gain = 0;
  Doubled lesser_gain = 0;
};

struct PrefilterStage {
  Range nodes;
  std::size_t first_term = 0;
  std::int16_t rejected = 0;  ///< The greatest sum of gains that fails.
  std::size_t loads = 0;      ///< Of corners, for a window.
};

struct PrefilterProgram {
  /// The most gains that a tree puts on the stack.
  static constexpr std::size_t kStackDepth = 128;

  explicit PrefilterProgram(const CascadeModel& model);

  /// A window's contrast is its pixels' standard deviation times this.
  static constexpr float kContrastUnit = 32700 / 127.5F;
  /// Windows with less are rejected. OpenCV wants a deviation above 10.
  static constexpr float kMinContrast = 10 * kContrastUnit - 1;

  struct Terms {
    std::vector<PrefilterTerm> in_tile;
    std::vector<PrefilterTerm> in_batch;
  };

  std::vector<PrefilterStage> stages;
  std::vector<PrefilterNode> nodes;
  std::array<Terms, 2> terms;  ///< For the steps 1 and 2.
};

}  // namespace inspan
