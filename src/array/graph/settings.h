#pragma once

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
/// reduce: a result for each (outer, tile, inner). Where there are several tiles, that of argmin
///   and argmax is two numbers: the value and its index.
/// scan: every running result. A second operand has what reduce's would be up to each tile's end.
/// count: for each tile, how often each of `bins` int32 values occurs.
/// compact: the second operand's elements where the first is true. A third operand has the number
///   of those up to each tile's end.
struct ReduceSettings {
  /// With more than one lane, lane i takes every kLanes-th element of the tile from the i-th on,
  /// and then the lanes' halves are folded together. `inner` must be 1.
  static constexpr std::size_t kLanes = 16;

  Fold fold = Fold::sum;
  AxisSplit around{};
  std::size_t tile = 1;
  std::size_t lanes = 1;
  std::size_t divisor = 0;  ///< Of a mean; otherwise 0.
  std::size_t bins = 0;
  /// The first pass of a variance. What feeds it is computed again rather than stored for it.
  std::int64_t is_extra_pass = 0;

  [[nodiscard]] std::size_t tiles() const { return ceil_div(around.length, tile); }
  [[nodiscard]] bool finds_index() const { return fold == Fold::argmin || fold == Fold::argmax; }
};

}  // namespace inspan::lazy
