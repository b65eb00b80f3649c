#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/job.h"
#include "core/range_set.h"
#include "device/device.h"
#include "inspan/error.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// The only copy of an array went with its device. No fault of whoever asked for it.
class ArrayLost : public Error {
 public:
  explicit ArrayLost(const std::string& message) : Error(ErrorCode::device_failure, message) {}
};

/// An array's bytes, each written once and then copied to whichever processor reads it. A device
/// that holds any of them has room for all, so that a position means the same everywhere.
/// All ranges are in bytes. Any thread may call it.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  /// Still to be written. It takes no memory before then.
  explicit Storage(std::size_t bytes) : bytes_(bytes) {}
  /// The owner of borrowed bytes may change them between jobs, so no device keeps those.
  Storage(std::shared_ptr<const void> host, std::size_t bytes, bool is_borrowed = false);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }
  [[nodiscard]] Residency residency() const;

  /// The first byte on the host, with `range` brought there. Throws ArrayLost.
  const std::byte* read(Range range, Job& job);
  /// The first byte on the host, for the task that fills it.
  std::byte* write();
  /// All of it, on the host. Throws ArrayLost.
  std::shared_ptr<const void> share(Job& job);

  /// The buffer on a device, with `range` brought there. It is not evicted while this is held.
  std::shared_ptr<DeviceBuffer> on_device(DeviceSlot& slot, Range range, Queue& queue, Job& job);
  /// A kernel has filled `range` of that buffer. With `is_on_host`, it has been downloaded too.
  void written_on(DeviceSlot& slot, Range range, bool is_on_host);

  /// Gives up the device's buffer, after saving what only it holds. False if it is in use.
  bool evict(DeviceSlot& slot, Job& job);
  /// The same for a device that is closing.
  void leave(DeviceSlot& slot) noexcept;
  /// Gives up every buffer that holds nothing of its own.
  void drop_spare_copies();

 private:
  struct Copy {
    DeviceSlot* slot = nullptr;
    unsigned generation = 0;  ///< Of forks.
    std::shared_ptr<DeviceBuffer> buffer;
    RangeSet valid{};
    RangeSet unsaved{};  ///< Not on the host.
  };

  // These need the lock.
  std::byte* host();
  std::vector<Copy>::iterator copy_on(const DeviceSlot& slot);
  void save(Copy& copy, Range range, Job& job);
  void fetch(Range range, Job& job);

  std::size_t bytes_;
  bool is_borrowed_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<const void> memory_;
  /// Set while the host has every byte written so far. It spares readers the lock, which a thread
  /// of the parent may have held at a fork.
  std::atomic<std::byte*> whole_on_host_{nullptr};
  std::atomic<bool> has_been_on_device_{false};
  std::vector<Copy> copies_;
  std::string loss_;
};

using StoragePtr = std::shared_ptr<Storage>;

}  // namespace inspan
