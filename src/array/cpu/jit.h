#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "array/plan/kernel.h"
#include "core/system/simd.h"

// Turns runs of simple instructions into AVX2 or AVX-512 loops that keep their values in registers.
// The results are the interpreter's, bit for bit.

namespace inspan::lazy {

/// The most values that a loop can hold at once.
constexpr std::size_t kJitRegisters = 12;
/// A scalar is repeated to fill this many bytes.
constexpr std::size_t kJitScalarBytes = 64;

/// What a loop does with the kernel's result, if it computes that.
enum class ResultMode : std::uint8_t {
  store,
  stream,  ///< Past the caches, to a place that is aligned to 64 bytes.
  add,     ///< To the ReduceSettings::kLanes doubles at its place. Only if JitCode::can_add.
};

/// `places` has each value's block, and `scalars` each scalar value's bytes.
using JitLoop = void(void* const* places, const std::byte* scalars, std::size_t count,
                     ResultMode delivery);

/// False with INSPAN_JIT=0, and below AVX2.
bool jit_is_wanted(SimdTarget target);

/// Whether the inputs are unlikely to be in a cache. The code differs then.
bool jit_prefetches(const Kernel& kernel);

/// All of a loop's values have lanes of 4 bytes, or all of 8. Booleans fit either.
constexpr std::size_t kAnyLanes = 1;
/// 0 for an instruction that is left to the interpreter.
std::size_t jit_lane_bytes(const Instruction& instruction, SimdTarget target);

struct JitRun {
  std::vector<std::size_t> values;  ///< Computed in this order.
  std::size_t lane_bytes = kAnyLanes;
};

/// Machine code, which lives as long as this does.
struct JitCode {
  std::shared_ptr<void> memory;
  std::vector<JitLoop*> loops;
  bool can_add = false;
};

/// A loop for each run, which stores those of its values that `is_stored`. No loops if the system
/// forbids code made at run time.
JitCode compile_runs(const Kernel& kernel, std::span<const JitRun> runs,
                     const std::vector<bool>& is_stored, SimdTarget target);

}  // namespace inspan::lazy
