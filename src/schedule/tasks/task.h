#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/job.h"
#include "core/numbers.h"
#include "device/device.h"

namespace inspan {

class DeviceSlot;

/// Where most of a task's input lies before it starts.
enum class Residency : std::uint8_t { host, both, device };

/// What the executor must know to place a task and split it.
struct TaskLayout {
  /// Names the task in progress reports, profiles and the cost history. A string literal.
  std::string_view name;
  /// The work is this many items of about equal cost. Any range of them can run on its own.
  std::size_t items = 0;
  /// On the CPU, ranges of a multiple of this run best.
  std::size_t grain = 1;
  /// A guess for one CPU thread. Measurements correct it, so it need only grow as the work does.
  double seconds_per_item = 0;

  /// What a device must be sent or send back: bytes that divide among the items, and that do not.
  std::size_t divided_bytes = 0;
  std::size_t shared_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< What it holds on a device besides.
  Residency input = Residency::host;
  bool output_stays = false;  ///< On the device that made it.

  bool needs_float64 = false;
  bool kernel_is_generated = false;  ///< So tasks of one name have many kernels.

  bool is_cpu_only = false;  ///< It has no kernel, so it runs on the CPU whatever the job names.
  /// Set for one of a series of tasks that run side by side, such as a video's frames: its number
  /// in the series. It is not split, but goes whole to the CPU or to one device.
  std::optional<std::size_t> turn{};
};

/// Runs ranges of one task on one device, in pieces that fit its memory. For one thread.
class DeviceRunner : public DeviceObject {
 public:
  /// Fills the task's output for these items. Throws out_of_memory if they cannot be made to fit.
  virtual void run(Range items) = 0;
};

/// The only thing that is scheduled. Threads call it at once, for ranges that do not overlap.
/// StreamedTask and StoredTask are the two ways of getting its data to a device.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  [[nodiscard]] virtual TaskLayout layout() = 0;

  /// Writes the range's whole output, whatever a failed device left there.
  virtual void run_on_cpu(Range items, Job& job) = 0;

  [[nodiscard]] virtual KernelSource kernel() const = 0;
  [[nodiscard]] virtual std::unique_ptr<DeviceRunner> open_runner(DeviceSlot& slot,
                                                                  const Program& program,
                                                                  Job& job) = 0;

  /// Whether the device gives the CPU's answers to small problems. `trial` is the job for them.
  [[nodiscard]] virtual bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                                  Job& trial) const = 0;
};

}  // namespace inspan
