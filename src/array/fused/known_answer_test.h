#pragma once

#include "array/fused/device_code.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// Whether the compiled kernel gives the CPU's output for small synthetic arrays: exactly, unless
/// it has functions that devices may round otherwise.
bool passes_known_answer_test(const Kernel& kernel, std::shared_ptr<const DeviceCode> code,
                              DeviceSlot& slot, const Program& program, Job& trial);

}  // namespace inspan::lazy
