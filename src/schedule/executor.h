#pragma once

#include "core/job.h"
#include "schedule/plan.h"

namespace inspan {

/// Runs the tasks on the devices that the job asks for, and lets go of each when it is done with
/// it. It may return while a device is still at work on outputs that stay there. What a device
/// fails to do is done on the CPU, with a warning: now, or when such an output is read.
void execute(Plan& plan, Job& job);

/// A plan of one task.
void execute(Task& task, Job& job);

}  // namespace inspan
