#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/numbers.h"

// What each kind of node needs beside its operands. Every member has 64 bits.

namespace inspan::lazy {

/// An array seen as (outer, length, inner), around the axis that is worked along.
struct AxisSplit {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;
};

/// The threads of a device's group, for which trees are shaped.
constexpr std::size_t kGroupThreads = 256;

struct ShiftSettings {
  std::size_t axis;
  std::int64_t amount;
  std::int64_t wraps;  ///< Otherwise it clamps.
};

// NOLINTNEXTLINE(performance-enum-size)
enum class Fold : std::int64_t { sum, prod, min, max, argmin, argmax, last };
inline constexpr std::array kFoldNames = {"sum", "prod", "min", "max", "argmin", "argmax"};

/// The epilogues cut `length` into tiles, which depend on shapes alone. That fixes the order of
/// every addition, whoever does the work.
///
/// reduce: a result for each (outer, tile, inner). A tile is cut into runs, which are folded one by
///   one and then together in their order. Where there are several tiles, the result of argmin and
///   argmax is two numbers: the value and its index. Their second pass has those as a second
///   operand, and gives the index that it finds there.
/// scan: every running result, which is the fold of the earlier tiles' totals joined to that within
///   the tile. With one lane, that is folded in order. With more, it is the fold of the earlier
///   segments joined to (the fold of the segment's earlier runs joined to that within the run). As
///   totals are made in just that way, running sums of numbers that are not negative never fall.
///   If tiles are shared out, one pass `gives_totals`, which are the next one's second operand.
/// count: for each tile, how often each of `bins` int32 values occurs.
/// compact: the second operand's elements where the first is true. A third operand has the number
///   of those up to each tile's end.
struct ReduceSettings {
  /// With more than one lane, lane i of a reduction takes every kLanes-th element of the run from
  /// the i-th on, and then the lanes' halves are folded together; `inner` must be 1. A scan has so
  /// many runs in a segment.
  static constexpr std::size_t kLanes = 16;
  static constexpr std::size_t kScanRun = 8;

  Fold fold = Fold::sum;
  AxisSplit around{};
  std::size_t tile = 1;
  std::size_t lanes = 1;
  std::size_t runs = 1;     ///< Of a reduction: a power of two, and at most 256 with the lanes.
  std::size_t divisor = 0;  ///< Of a mean; otherwise 0.
  std::size_t bins = 0;
  /// The first pass of a variance. What feeds it is computed again rather than stored for it.
  std::int64_t is_extra_pass = 0;
  std::int64_t gives_totals = 0;

  [[nodiscard]] std::size_t tiles() const { return ceil_div(around.length, tile); }
  [[nodiscard]] std::size_t run() const {
    return round_up(ceil_div(std::min(tile, around.length), runs), lanes > 1 ? 4 * kLanes : 1);
  }
  [[nodiscard]] bool finds_index() const { return fold == Fold::argmin || fold == Fold::argmax; }
};

}  // namespace inspan::lazy
