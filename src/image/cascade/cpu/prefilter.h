#pragma once

#include <cstdint>
#include <vector>

#include "core/memory/buffer.h"
#include "image/cascade/cpu/prefilter_program.h"
#include "image/cascade/cpu/tile.h"

namespace inspan {

/// Working memory for one thread.
struct PrefilterWork {
  std::vector<std::uint16_t> windows;  ///< Named as Tile names them.
  std::vector<std::uint16_t> blocks;   ///< The first windows of vectors that have one alive.
  Buffer<std::uint16_t> batch;
};

/// Leaves in `work.windows` all of the tile's windows that the cascade accepts, and few others.
void run_prefilter(const PrefilterProgram& program, Tile& tile, PrefilterWork& work);

}  // namespace inspan
