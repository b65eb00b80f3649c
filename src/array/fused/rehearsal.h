#pragma once

#include "array/plan/kernel.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

/// Whether the compiled kernel gives the CPU's output for small made-up arrays: exactly, unless it
/// has functions that devices may round otherwise.
bool passes_rehearsal(const Kernel& kernel, DeviceSlot& slot, const Program& program, Job& trial);

}  // namespace inspan::lazy
