#pragma once

#include <span>

#include "array/fused/argument_table.h"
#include "array/fused/device_code.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// What `launch_kernel` asks of DevicePiece::scratch for so many items.
std::size_t launch_scratch_bytes(const Kernel& kernel, std::size_t items);

/// Queues the piece's items, which cover `positions` of the kernel's space.
void launch_kernel(const Kernel& kernel, const DeviceCode& code, Range positions,
                   std::span<const InputExtent> inputs, DevicePiece& piece);

}  // namespace inspan::lazy
