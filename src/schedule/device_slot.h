#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/files/disk_cache.h"
#include "core/memory/lru_cache.h"
#include "device/device.h"
#include "schedule/device_memory.h"
#include "schedule/kernel_overrides.h"
#include "schedule/leases.h"
#include "schedule/library_trust.h"
#include "schedule/placement/cost_model.h"
#include "schedule/queues/commands.h"
#include "schedule/queues/housekeeper.h"
#include "schedule/tasks/task.h"
#include "schedule/tokens/gate.h"

namespace inspan {

/// A device and what the process knows of it: its trusted kernels, and whether it has failed.
class DeviceSlot {
 public:
  DeviceSlot(std::unique_ptr<Device> device, const DiskCache& cache, Gate& gate, CostModel& costs);
  DeviceSlot(const DeviceSlot&) = delete;
  DeviceSlot& operator=(const DeviceSlot&) = delete;
  ~DeviceSlot();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const std::string& id() const { return device_->info().id; }
  /// What the process may hold: half the device's memory, or INSPAN_DEVICE_MEMORY bytes.
  [[nodiscard]] std::size_t memory_budget() const { return memory_budget_; }
  DeviceMemory& memory() { return memory_; }
  Commands& commands() { return commands_; }
  Timeline& timeline() { return commands_.timeline(); }
  [[nodiscard]] Gate& gate() const { return gate_; }
  LibraryTrust& libraries() { return libraries_; }
  Leases& leases() { return leases_; }
  [[nodiscard]] CostModel& costs() const { return costs_; }
  [[nodiscard]] const KernelOverrides& overrides() const { return overrides_; }
  /// Gives the lease back once all commands so far have ended. Its work counts as no measure.
  void abandon(Lease lease) noexcept;
  /// After any use. It has what is left behind looked after.
  void attend(bool has_commands) { housekeeper_.attend(has_commands); }

  /// Why it was lost, if it was. That lasts as long as the process.
  [[nodiscard]] std::optional<std::string> failure() const { return commands_.timeline().loss(); }
  /// Whether it was lost, or has refused a kernel that passed its check. A new process may do
  /// better.
  [[nodiscard]] bool has_failed() const { return has_refused_trusted_ || failure().has_value(); }
  /// Why the kernel is not run here, if it is not.
  [[nodiscard]] std::shared_ptr<const std::string> fault_of(const KernelSource& source) {
    return faults_.find(source.text);
  }
  /// For the error that ended a task's work here, which the CPU then does. Sets aside what is to
  /// blame, and warns. Throws again what is no fault of the device's. For a catch block.
  void answer_for(const Error& error, const Task& task, Job& job);

  /// Null until `prepare` has succeeded for this source, and again once it is long unused.
  [[nodiscard]] std::shared_ptr<const Program> trusted_program(const KernelSource& source) {
    return programs_.find(source.text);
  }
  /// The trusted program. If need be, loads it from the disk cache, or compiles and checks it. Only
  /// checked binaries are cached, so an entry is also the record of trust.
  std::shared_ptr<const Program> prepare(const Task& task, Job& job, Startup& startup);

  [[nodiscard]] bool has_cached(const KernelSource& source) const;

 private:
  [[nodiscard]] std::string cache_key(const KernelSource& source) const;
  bool do_chores();
  std::unique_ptr<Program> load_cached(const std::string& key, Job& job);

  std::unique_ptr<Device> device_;  // Outlives what follows.
  const DiskCache& cache_;
  Gate& gate_;
  std::size_t memory_budget_;
  CostModel& costs_;
  KernelOverrides overrides_;
  std::mutex preparing_;                   // Held while compiling.
  LruCache<const Program, 512> programs_;  // Both by source text.
  LruCache<const std::string, 512> faults_;
  std::atomic<bool> has_refused_trusted_{false};
  LibraryTrust libraries_{*this};
  Commands commands_;
  Leases leases_{gate_, commands_.timeline()};
  DeviceMemory memory_{*this};  // Closing it uses what is above.
  Housekeeper housekeeper_{[this] { return do_chores(); }};
};

}  // namespace inspan
