#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "array/cpu/block.h"
#include "array/cpu/jit.h"
#include "array/cpu/moves.h"

namespace inspan::lazy {

/// A kernel's code as loops over a block: the JIT's where it has one, else the interpreter's.
struct CpuProgram {
  static constexpr std::size_t kNoBuffer = SIZE_MAX;

  /// Made once for each code and target, and shared.
  static std::shared_ptr<const CpuProgram> of(const Kernel& kernel, SimdTarget target);

  struct Step {
    JitLoop* loop = nullptr;
    BlockStep interpreted{};
    std::size_t value = 0;  ///< What an interpreted step computes.
  };

  std::vector<Step> steps;
  /// For each value, which of the block buffers is its own while it is needed.
  std::vector<std::size_t> buffer_of;
  std::size_t buffers = 0;
  std::size_t widest_bytes = 1;  ///< Of any element.
  JitCode code;
  const Moves* moves = nullptr;
  /// It has at most one step, and no scalar in a buffer. So it can take any number of positions at
  /// once, if its loads are in place.
  bool is_one_pass = false;
};

}  // namespace inspan::lazy
