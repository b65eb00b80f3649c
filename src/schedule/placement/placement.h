#pragma once

#include <string>
#include <vector>

#include "schedule/device_slot.h"
#include "schedule/placement/balance.h"
#include "schedule/placement/device_choice.h"
#include "schedule/tasks/task.h"

namespace inspan {

class Engine;

/// Whether the device has what the task needs. Null stands for the CPU.
bool can_run(const DeviceSlot* slot, const TaskLayout& layout);
/// The warning when it has not.
std::string why_not_on(const DeviceSlot& slot);

/// One worker's part in a task, and afterwards how it went.
struct Assignment {
  DeviceSlot* slot = nullptr;  ///< Null for the CPU.
  double share = 0;
  Cost cost;
  bool cost_is_measured = false;
  bool is_promising = true;  ///< As in TokenRequest.
  bool joins_late = false;   ///< It was refused a token, and goes on asking.

  std::size_t filling_items = 1;  ///< Of a device: fewer take as long.

  std::size_t items_done = 0;
  Startup startup = Startup::nothing;
  double startup_seconds = 0;
  double fixed_seconds = 0;
  double working_seconds = 0;
};

/// For a task that has a turn, the workers are the CPU alone or the devices that may be asked.
struct Division {
  std::vector<Assignment> workers;
  bool stealing = true;
  bool is_demanded = false;  ///< The job named its devices, and left the CPU no free share.
  Assignment cpu{};          ///< With no share: what the work costs there if a device refuses it.
};

/// Divides one task among the CPU and devices, and learns from how it went. Its times are those of
/// the whole, with the copies. A worker that seems useless earns 1% of each task's time, so a wrong
/// belief is retested at a bounded cost.
class Placement {
 public:
  explicit Placement(Engine& engine) : engine_(engine) {}

  Division divide(const Task& task, const TaskLayout& layout, Job& job);
  /// Where `divide` would probably put the task, and why, for a person. It changes no account.
  std::string forecast(const TaskLayout& layout, Job& job);
  void learn(const TaskLayout& layout, const Division& division, const Job& job);
  /// What the task costs on the CPU, or on a device.
  Assignment estimate(const TaskLayout& layout, const Job& job, DeviceSlot* slot);
  static Division on_cpu(const TaskLayout& layout, const Job& job);

 private:
  Assignment estimate(const TaskLayout& layout, const Job& job, const std::string& toolchain);
  bool is_quicker_alone(const TaskLayout& layout, const Job& job, double retest);
  bool discovery_pays(const Task& task, const TaskLayout& layout, const Job& job, const Cost& cpu);
  Division choose(const Task& task, const TaskLayout& layout, const Job& job,
                  const Assignment& cpu);
  Division share_out(const Task& task, const TaskLayout& layout, const DeviceChoice& choice,
                     Job& job);
  /// Leaves the workers that may run all of a task that has a turn.
  void keep_whole(Division& division, const TaskLayout& layout, const Job& job, bool is_automatic);

  Engine& engine_;
};

}  // namespace inspan
