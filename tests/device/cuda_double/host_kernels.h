#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "device/cuda_double/cubin.h"

namespace cuda_double {

/// A kernel compiled for the host from the CUDA side of the prelude.
struct HostKernel {
  std::vector<bool> is_pointer;  ///< For each parameter.
  std::function<void(const std::byte* block, const std::vector<ParameterSlot>& slots)> run_thread;
};

/// Throws for a kernel that host_kernels.cpp does not list.
const HostKernel& host_kernel(const std::string& name);

/// Runs the threads of each group in turns, from barrier to barrier. Not for two callers at once.
void run_grid(unsigned groups, unsigned group_size, const std::function<void()>& thread);

}  // namespace cuda_double
