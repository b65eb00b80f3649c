#pragma once

#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// A task that has no kernel. Its layout must say `is_cpu_only`.
class HostTask : public Task {
 public:
  using Task::compute;
  using Task::Task;

  void compute(DevicePiece& /*piece*/) const final {}
  [[nodiscard]] KernelSource kernel() const final { return {}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& /*slot*/, const Program& /*program*/,
                                          Job& /*trial*/) const final {
    return false;
  }
};

}  // namespace inspan::lazy
