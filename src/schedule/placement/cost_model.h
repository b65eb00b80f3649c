#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "schedule/placement/cost_history.h"
#include "schedule/queues/timeline.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// What it took to get a kernel ready.
enum class Startup : std::uint8_t { nothing, loading, compiling };

/// How fast a device runs a task's kernels, without any copy.
struct KernelPace {
  std::string name;  ///< In the history.
  double seconds_per_item = 0;
  double cautious_seconds_per_item = 0;  ///< The same once it is measured.
  std::size_t filling_items = 1;         ///< Fewer take as long.
  bool is_measured = false;
  bool wants_timing = false;
};

/// How many CPU threads the task can keep busy.
std::size_t cpu_threads(const TaskLayout& layout, const Job& job);
/// Without any measurement.
double cpu_guess(const TaskLayout& layout, const Job& job);
/// Of the CPU for null.
std::string toolchain_of(const DeviceSlot* slot, const Job& job);

/// What work costs on each processor: measured if it has been, and guessed until then. The guesses
/// flatter a device, so that it gets tried. Devices are named by their toolchains.
class CostModel {
 public:
  /// No device answers this fast from the host's memory.
  static constexpr double kAlwaysCpuSeconds = 100e-6;
  /// The share of the running time that may go on trying again what seemed slow.
  static constexpr double kRetestBudget = 0.01;

  explicit CostModel(CostHistory& history) : history_(history) {}

  /// Tasks within a factor of two in both number and cost of items share their measurements.
  static std::string name_of(const TaskLayout& layout, std::string_view variant,
                             std::string_view toolchain);

  KernelPace kernel_pace(const TaskLayout& layout, const std::string& toolchain);
  /// `slowness` is its time over the layout's guess for a CPU thread.
  void note_kernel(const std::string& name, double slowness, std::size_t filling_items) noexcept;

  double seconds_per_byte(Lane lane, const std::string& toolchain);
  void note_link(Lane lane, const std::string& toolchain, double seconds_per_byte);

  /// Of getting the task's kernel ready. Without a slot, as if it had to be compiled.
  double startup_price(const Task& task, const TaskLayout& layout, const std::string& toolchain,
                       DeviceSlot* slot);
  void note_startup(const TaskLayout& layout, const std::string& toolchain, Startup startup,
                    double seconds);

  double discovery_price();
  void note_discovery(double seconds);

 private:
  CostHistory& history_;
  std::atomic<unsigned> paces_given_{0};
  std::mutex mutex_;
  std::map<std::size_t, bool> is_cached_;  // By a hash of the device and the source.
};

}  // namespace inspan
