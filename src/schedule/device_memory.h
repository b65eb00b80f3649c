#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "core/job.h"
#include "device/device.h"

namespace inspan {

class DeviceSlot;
class Storage;

/// The memory that arrays hold on one device. It keeps them within the slot's budget by sending
/// those that were used least recently back to the host. Any thread may call it.
class DeviceMemory {
 public:
  explicit DeviceMemory(DeviceSlot& slot) : slot_(slot) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  /// Arrays may outlive the device, so all are sent back.
  ~DeviceMemory();

  /// Throws out_of_memory. The caller must hold no Storage's lock.
  std::shared_ptr<DeviceBuffer> acquire(std::size_t bytes, Job& job);

  void note_use(const std::shared_ptr<Storage>& storage);
  void forget(const Storage* storage);

 private:
  struct Resident {
    std::weak_ptr<Storage> storage;
    std::uint64_t last_use = 0;
  };

  std::unique_ptr<DeviceBuffer> try_to_get(std::size_t bytes, Job& job);
  void release(std::unique_ptr<DeviceBuffer> buffer, std::size_t bytes) noexcept;
  /// Each frees one buffer, and is false if there is none to free.
  bool drop_idle();
  bool evict(Job& job);
  // These need the lock.
  void drop_largest_idle();
  void account(std::size_t added, std::size_t freed);

  DeviceSlot& slot_;
  std::mutex mutex_;
  std::size_t held_bytes_ = 0;  // The idle ones included.
  std::size_t idle_bytes_ = 0;
  std::multimap<std::size_t, std::unique_ptr<DeviceBuffer>> idle_;
  std::map<const Storage*, Resident> residents_;
  std::uint64_t uses_ = 0;
};

}  // namespace inspan
