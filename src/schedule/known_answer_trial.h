#pragma once

#include "core/job.h"
#include "core/profiler.h"
#include "schedule/device_slot.h"

namespace inspan {

/// While it lives, a job of its own keeps a check out of the user's profile and progress.
class KnownAnswerTrial {
 public:
  KnownAnswerTrial(const DeviceSlot& slot, Job& users)
      : scope_(users.profiler(), "known answers", slot.id(), Activity::setup),
        job_({.threads = 1, .stop = users.options().stop}, {.simd = users.simd()}) {}

  Job& job() { return job_; }

 private:
  ProfileScope scope_;
  Job job_;
  Job::Current current_{job_};
};

}  // namespace inspan
