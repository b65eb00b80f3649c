#pragma once

#include <memory>
#include <optional>

#include "core/memory/small_vector.h"
#include "schedule/lineage.h"
#include "schedule/placement/device_choice.h"
#include "schedule/tasks/task.h"

namespace inspan {

struct PlannedTask {
  std::shared_ptr<Task> task;
  TaskLayout layout;
  /// A last few numbers that the host wants: it works them out sooner than a launch would.
  bool is_host_work = false;

  [[nodiscard]] bool suits_devices() const { return !is_host_work && !layout.is_cpu_only; }
};

/// Tasks in the order to run them. They are placed as a whole, and admitted with one token.
struct Plan {
  /// Whether its outputs stay must be settled by now.
  void add(std::shared_ptr<Task> task, bool is_host_work = false) {
    const TaskLayout layout = task->layout();
    if (layout.items > 0) tasks.push_back({std::move(task), layout, is_host_work});
  }

  SmallVector<PlannedTask, 2> tasks;
  Loans loans;
  /// The job's, if whoever made the plan has looked them up already.
  std::optional<DeviceChoice> devices;
};

}  // namespace inspan
