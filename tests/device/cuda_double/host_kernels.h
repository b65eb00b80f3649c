#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "device/cuda_double/control.h"
#include "device/cuda_double/cubin.h"

namespace cuda_double {

/// A kernel compiled for the host from the CUDA side of the prelude.
struct HostKernel {
  std::string letters;  ///< For each parameter: 'p' for a pointer, else its size as a digit.
  void (*call)(const long long* words) = nullptr;
};

/// Runs the host's compiler, once for each source. Not for two callers at once.
HostKernel host_kernel(const std::string& source, const Cubin& cubin, const std::string& name);

/// Runs the threads of each group in turns, from barrier to barrier. Not for two callers at once.
void run_grid(unsigned groups, unsigned group_size, const std::function<void()>& thread);

/// Runs the first group in another process, so that memory stays as it is.
void count_steps(unsigned group_size, const std::function<void()>& thread, LaunchSample& sample);

}  // namespace cuda_double
