#pragma once

#include <cstddef>

#include "array/cpu/block_runner.h"

namespace inspan::lazy {

/// A range of a kernel's items, which FusedTask defines.
struct EndingWork {
  const Kernel& kernel;
  BlockRunner& runner;
  Range items;
  const std::byte* totals;
  std::byte* output;  ///< Where item 0 would go.
};

/// Does reduce, scan, count or compact with the values that the runner computes.
void run_ending(const EndingWork& work, SimdTarget target);

}  // namespace inspan::lazy
