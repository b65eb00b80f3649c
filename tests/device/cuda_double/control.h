#pragma once

#include <cstddef>
#include <string>
#include <vector>

// A test double of libcuda.so.1. It takes real cubins, checks each call as the driver's manual
// says, and runs the same kernel text compiled for the host. No GPU instruction is executed.

namespace cuda_double {

struct Control {
  std::vector<int> architectures = {75, 90};  ///< One for each card.
  int init_status = 0;
  long failing_call = -1;  ///< Counted from 0; calls that free something do not count.
  int failure = 700;

  long calls = 0;
  std::vector<std::string> violations;
};

/// Touch it only while no call is running.
Control& control();
/// Contexts, modules, streams and allocations that were not given back.
std::size_t live_objects();
/// How many contexts this thread has pushed and not popped.
std::size_t context_depth();

}  // namespace cuda_double
