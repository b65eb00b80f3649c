#pragma once

#include <algorithm>
#include <cstddef>

#include "array/cpu/block_runner.h"

// What becomes of a kernel's values, unless they are simply stored. settings.h describes each.

namespace inspan::lazy {

/// A range of a kernel's items.
struct EpilogueWork {
  const Kernel& kernel;
  BlockRunner& runner;
  Range items;
  const std::byte* totals;
  std::byte* output;  ///< Where item 0 would go.
};

void reduce_values(const EpilogueWork& work, SimdTarget target);
void scan_values(const EpilogueWork& work, SimdTarget target);
void count_values(const EpilogueWork& work);
void compact_values(const EpilogueWork& work);

/// Rows [first, first + count) of the (outer * length) rows, which are one tile.
struct Tile {
  /// `unit` counts through (outer, tile).
  Tile(const ReduceSettings& folding, std::size_t unit)
      : start(unit % folding.tiles() * folding.tile),
        first(unit / folding.tiles() * folding.around.length + start),
        count(std::min(folding.tile, folding.around.length - start)) {}

  void advance(const ReduceSettings& folding) {
    first += count;
    start = start + count < folding.around.length ? start + count : 0;
    count = std::min(folding.tile, folding.around.length - start);
  }

  std::size_t start;  ///< Along the length.
  std::size_t first;
  std::size_t count;
};

}  // namespace inspan::lazy
