#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/files/disk_cache.h"
#include "core/memory/lru_cache.h"
#include "device/device.h"
#include "schedule/device_memory.h"
#include "schedule/tasks/task.h"
#include "schedule/tokens/gate.h"

namespace inspan {

/// A queue with its buffers. They are kept between tasks, as allocating costs more than a launch.
struct Workspace {
  struct Held {
    std::unique_ptr<DeviceBuffer> buffer;
    std::size_t bytes = 0;
  };
  std::unique_ptr<Queue> queue;
  std::vector<Held> buffers;
};

/// What it took to get a kernel ready.
enum class Startup : std::uint8_t { nothing, loading, compiling };

/// A device and what the process knows of it: its trusted kernels, and whether it has failed.
class DeviceSlot {
 public:
  DeviceSlot(std::unique_ptr<Device> device, const DiskCache& cache, Gate& gate);

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const std::string& id() const { return device_->info().id; }
  /// What one task may hold: half the device's memory, or INSPAN_DEVICE_MEMORY bytes.
  [[nodiscard]] std::size_t memory_budget() const { return memory_budget_; }
  DeviceMemory& memory() { return memory_; }
  [[nodiscard]] Gate& gate() const { return gate_; }

  /// Why it was set aside, if it was. That lasts as long as the process.
  [[nodiscard]] std::optional<std::string> failure() const;
  void disable(std::string reason);

  /// Null until `prepare` has succeeded for this source, and again once it is long unused.
  [[nodiscard]] std::shared_ptr<const Program> trusted_program(const KernelSource& source) {
    return programs_.find(source.text);
  }
  /// Loads the task's kernel from the disk cache, or else compiles and checks it. Only checked
  /// binaries are cached, so an entry is also the record of trust.
  std::shared_ptr<const Program> prepare(const Task& task, Job& job, Startup& startup);

  Workspace borrow_workspace();
  void return_workspace(Workspace workspace);

 private:
  std::unique_ptr<Program> load_cached(const std::string& key, Job& job);

  std::unique_ptr<Device> device_;  // Outlives what follows.
  const DiskCache& cache_;
  Gate& gate_;
  std::size_t memory_budget_;
  std::mutex preparing_;  // Held while compiling; taken before mutex_.
  mutable std::mutex mutex_;
  std::optional<std::string> failure_;
  LruCache<const Program, 512> programs_;  // By source text.
  std::vector<Workspace> idle_;
  DeviceMemory memory_{*this};  // Last: closing it uses the rest.
};

}  // namespace inspan
