#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "schedule/device_slot.h"
#include "schedule/placement/balance.h"
#include "schedule/placement/device_choice.h"
#include "schedule/tasks/task.h"

namespace inspan {

class Engine;

/// How many CPU threads the task can keep busy.
std::size_t cpu_threads(const TaskLayout& layout, const Job& job);

double guessed_transfer_seconds(std::size_t bytes);

/// One worker's part in a task, and afterwards how it went.
struct Assignment {
  DeviceSlot* slot = nullptr;  ///< Null for the CPU.
  double share = 0;
  Cost cost;
  bool cost_is_measured = false;
  bool is_promising = true;  ///< As in TokenRequest.
  bool joins_late = false;   ///< It was refused a token, and goes on asking.

  std::size_t items_done = 0;
  Startup startup = Startup::nothing;
  double startup_seconds = 0;
  double fixed_seconds = 0;
  double working_seconds = 0;
};

/// For a task that has a turn, the workers are the CPU alone or the devices that may be asked.
struct Plan {
  std::vector<Assignment> workers;
  bool stealing = true;
  bool is_demanded = false;  ///< The job named its devices, and left the CPU no free share.
  Assignment cpu{};          ///< With no share: what the work costs there if a device refuses it.
};

/// Decides who runs a task, and learns from how it went.
///
/// Opening drivers and compiling are paid once, so "auto" treats them as rent or buy: it adds up
/// the time that doing without has cost, and pays when that reaches the price. A worker that
/// seems useless earns 1% of each task's time, so a wrong belief is retested at a bounded cost.
class Placement {
 public:
  explicit Placement(Engine& engine) : engine_(engine) {}

  Plan plan(const Task& task, const TaskLayout& layout, Job& job);
  /// Where `plan` would probably put the task, and why, for a person. It changes no account.
  std::string forecast(const TaskLayout& layout, Job& job);
  void learn(const TaskLayout& layout, const Plan& plan, const Job& job);
  void record_discovery(std::vector<std::string> toolchains, double seconds);

 private:
  Assignment estimate(const TaskLayout& layout, const Job& job, const std::string& toolchain);
  Assignment estimate(const TaskLayout& layout, const Job& job, DeviceSlot* slot);
  double startup_price(const TaskLayout& layout, const std::string& toolchain);
  bool discovery_pays(const Task& task, const TaskLayout& layout, const Job& job, const Cost& cpu);
  Plan choose(const Task& task, const TaskLayout& layout, const Job& job, const Assignment& cpu);
  Plan share_out(const Task& task, const TaskLayout& layout, const DeviceChoice& choice, Job& job);
  /// Leaves the workers that may run all of a task that has a turn.
  void keep_whole(Plan& plan, const TaskLayout& layout, const Job& job, bool is_automatic);
  /// Adds `earned` to the account, and spends it all if it has reached `price`.
  bool afford(const std::string& account, double earned, double price);

  Engine& engine_;
  std::mutex mutex_;
  std::map<std::string, double> savings_;
};

}  // namespace inspan
