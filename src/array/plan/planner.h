#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "array/plan/kernel.h"
#include "array/plan/terms.h"

namespace inspan::lazy {

/// Why a term is written to memory rather than fused into its users.
enum class Reason : std::uint8_t {
  none,
  wanted,
  own_kernel,
  read_whole,
  shared,
  needed_again,
  awkward_view,
  kernel_full,
};

/// One pass over memory, which leaves one term stored.
struct Stage {
  std::size_t term = 0;
  Reason reason = Reason::none;
  SmallVector<std::size_t, 4> inputs;  ///< Terms.
  /// Nothing for a primitive, and for a reshape or an output, which only share their input's
  /// storage.
  std::optional<Kernel> kernel;
  bool is_kept = false;  ///< A later evaluation may ask for it.
};

/// Decides what is fused and what is stored. The stages are in the order to run them.
std::vector<Stage> plan_stages(const Terms& terms);

}  // namespace inspan::lazy
