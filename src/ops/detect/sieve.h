#pragma once

#include <cstdint>
#include <vector>

#include "core/buffer.h"
#include "ops/detect/sieve_program.h"
#include "ops/detect/tile.h"

namespace inspan {

/// Working memory for one thread.
struct SieveWork {
  std::vector<std::uint16_t> windows;  ///< Named as Tile names them.
  std::vector<std::uint16_t> blocks;   ///< The first windows of vectors that have one alive.
  Buffer<std::uint16_t> batch;
};

/// Leaves in `work.windows` all of the tile's windows that the cascade accepts, and few others.
void sift(const SieveProgram& program, Tile& tile, SieveWork& work);

}  // namespace inspan
