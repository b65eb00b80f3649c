#pragma once

#include <cstddef>
#include <span>

#include "array/cpu/cpu_program.h"

namespace inspan::lazy {

/// Computes some items of a kernel that has one result, on this thread. The arrays are whole.
void run_kernel(const Kernel& kernel, const CpuProgram& program,
                std::span<const std::span<const std::byte>> inputs, Range items,
                std::span<std::byte> output, SimdTarget target);

}  // namespace inspan::lazy
