#pragma once

#include "core/job.h"
#include "schedule/placement/placement.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// Runs one task to its end, on the workers of the division side by side. What a device fails to do
/// is redone on the CPU, with a warning.
void run_divided(Task& task, const TaskLayout& layout, Division division, Job& job);

}  // namespace inspan
