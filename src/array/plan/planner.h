#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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
  carried,
};

/// One pass over memory, which leaves one term stored.
struct Stage {
  std::size_t term = 0;
  Reason reason = Reason::none;
  SmallVector<std::size_t, 4> inputs;  ///< Terms.
  /// Nothing for a primitive, and for a reshape or an output, which only share their input's
  /// storage.
  std::shared_ptr<Kernel> kernel;
  bool is_kept = false;  ///< A later evaluation may ask for it.
  /// Above 0 if its input's kernel makes it too, as this output.
  std::size_t side_output = 0;
};

/// Devices promise room for 128 arguments.
constexpr std::size_t kMaxLoads = 64;

/// Decides what is fused and what is stored. The stages are in the order to run them. For work that
/// a device may take, it spends arithmetic to save launches.
std::vector<Stage> plan_stages(const Terms& terms, bool is_for_device);

}  // namespace inspan::lazy
