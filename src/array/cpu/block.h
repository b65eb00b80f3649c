#pragma once

#include <array>
#include <cstddef>

#include "array/plan/kernel.h"
#include "core/system/simd.h"

// The CPU runs a kernel on one block of positions at a time, small enough for its first cache.

namespace inspan::lazy {

/// Blocks are padded to a multiple of this many elements, so that no loop has a remainder. What
/// is in the padding must do no harm.
constexpr std::size_t kBlockPadding = 64;

/// Rows this long get blocks of their own, in which most loads need no copy.
constexpr std::size_t kLongRow = 128;

struct Block {
  void* result;
  std::array<const void*, 3> operands;
  std::size_t count;
  /// Of a look-up: the whole array and its length. Of a library function: its address.
  const void* table;
  std::size_t table_length;
};

using BlockFunction = void(const Block&);

struct BlockStep {
  BlockFunction* function = nullptr;
  const void* table = nullptr;
};

/// The loop for one elementwise instruction.
BlockStep arithmetic_step(const Instruction& instruction, SimdTarget target);
BlockStep library_step(const Instruction& instruction, SimdTarget target);
BlockFunction* threefry_function(SimdTarget target);

}  // namespace inspan::lazy
