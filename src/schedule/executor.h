#pragma once

#include "core/job.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// Fills the task's output, using the devices that the job asks for. What a device fails to do is
/// redone on the CPU, with a warning.
void execute(Task& task, Job& job);

}  // namespace inspan
