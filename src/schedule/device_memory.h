#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "core/job.h"
#include "device/device.h"
#include "schedule/queues/timeline.h"

namespace inspan {

class DeviceSlot;
class Storage;

/// The one pool of a device's memory. Freed buffers are kept for reuse. It stays within the slot's
/// budget by giving those up, and then by sending the arrays that were used least recently back to
/// the host. Any thread may call it.
class DeviceMemory {
 public:
  explicit DeviceMemory(DeviceSlot& slot) : slot_(slot) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  /// Arrays may outlive the device, so all are sent back.
  ~DeviceMemory();

  /// Throws out_of_memory. The caller must hold no Storage's lock.
  std::shared_ptr<DeviceBuffer> acquire(std::size_t bytes, Job& job,
                                        Lane first_use = Lane::compute);
  /// The same for work that cannot be cut into pieces, and so may go beyond the budget.
  std::shared_ptr<DeviceBuffer> acquire_regardless(std::size_t bytes, Job& job);
  /// Whether a buffer of this size may be the host's own memory from the BufferPool.
  [[nodiscard]] bool can_wrap(std::size_t bytes) const;
  /// Null if the memory does not lie as drivers need it to.
  std::shared_ptr<DeviceBuffer> wrap(std::shared_ptr<const void> memory, std::size_t bytes,
                                     bool is_written);
  /// Frees all that nothing is using, after saving what only the device holds.
  void give_up_all(Job& job);
  /// Gives the idle buffers back to the driver. For when no copy is under way.
  void trim();

  void note_use(const std::shared_ptr<Storage>& storage);
  void forget(const Storage* storage);

 private:
  struct Resident {
    std::weak_ptr<Storage> storage;
    std::uint64_t last_use = 0;
  };

  [[nodiscard]] std::size_t size_class(std::size_t bytes) const;
  std::shared_ptr<DeviceBuffer> acquire_within(std::size_t limit, std::size_t bytes, Lane first_use,
                                               Job& job);
  std::unique_ptr<DeviceBuffer> try_to_get(std::size_t limit, std::size_t bytes, Lane first_use,
                                           Job& job);
  void release(std::unique_ptr<DeviceBuffer> buffer, std::size_t bytes) noexcept;
  /// Each frees one buffer, and is false if there is none to free.
  bool drop_idle(Job& job);
  bool evict(Job& job);
  /// Needs the lock.
  void account(std::size_t added, std::size_t freed);

  DeviceSlot& slot_;
  std::mutex mutex_;
  std::size_t held_bytes_ = 0;  // The idle ones included.

  std::multimap<std::size_t, std::unique_ptr<DeviceBuffer>> idle_;  // Of a size, the oldest first.
  std::map<const Storage*, Resident> residents_;
  std::uint64_t uses_ = 0;
};

}  // namespace inspan
