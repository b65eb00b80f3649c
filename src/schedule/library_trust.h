#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "schedule/tasks/task.h"

namespace inspan {

/// A library earns trust as a kernel does, by a task's known answers, but anew in each process: it
/// may be installed or replaced at any time. Any thread may call it.
class LibraryTrust {
 public:
  explicit LibraryTrust(DeviceSlot& slot) : slot_(slot) {}

  /// Null if the task's own kernel must do the work. Warns once if a library is to blame for that.
  std::shared_ptr<const Routine> trusted_routine(const RoutineCall& call, const Task& task,
                                                 const Program& program, Job& job);
  /// Whether this is the job of such a check. Other checks are of the kernel.
  [[nodiscard]] bool is_on_trial(const Job& job) const { return trial_ == &job; }

 private:
  bool passes(const Task& task, const Program& program, Job& job);

  DeviceSlot& slot_;
  std::mutex mutex_;
  std::map<std::string, bool, std::less<>> verdicts_;  // By the task's source.
  std::atomic<const Job*> trial_{nullptr};
};

}  // namespace inspan
