#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/array_storage.h"
#include "core/job.h"
#include "core/range_set.h"
#include "core/system/fork_safe_mutex.h"
#include "device/device.h"
#include "inspan/error.h"
#include "schedule/lineage.h"
#include "schedule/placement/streak.h"

namespace inspan {

class DeviceSlot;

/// Where most of some bytes lie.
enum class Residency : std::uint8_t { host, both, device };

/// The only copy of an array went with its device, and it cannot be made again.
class ArrayLost : public Error {
 public:
  explicit ArrayLost(const std::string& message) : Error(ErrorCode::device_failure, message) {}
};

/// An array's bytes, each written once and then copied to whichever processor reads it. A device
/// that holds any of them has room for all, so that a position means the same everywhere.
/// All ranges are in bytes. Any thread may call it.
class Storage final : public ArrayStorage, public std::enable_shared_from_this<Storage> {
 public:
  /// Still to be written. It takes no memory before then.
  explicit Storage(std::size_t bytes) : bytes_(bytes) {}
  /// The owner of borrowed bytes may change them between jobs, so no device keeps those.
  Storage(std::shared_ptr<const void> host, std::size_t bytes, bool is_borrowed = false);
  /// Borrowed from another library, on a card.
  Storage(DeviceSlot& slot, std::shared_ptr<DeviceBuffer> buffer, std::size_t bytes);
  ~Storage() override;

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }
  /// The card that it is borrowed on, if it is.
  [[nodiscard]] DeviceSlot* lender() const { return lender_; }
  /// The device that made all of it and still has it, if one does.
  [[nodiscard]] DeviceSlot* maker() const;
  [[nodiscard]] Residency residency() const;
  [[nodiscard]] bool has_been_on_device() const { return has_been_on_device_; }
  /// Whether the host has memory for it, with every byte written so far.
  [[nodiscard]] bool is_on_host() const { return whole_on_host_ != nullptr; }
  /// Only if it is on the host.
  [[nodiscard]] const std::shared_ptr<const void>& host_memory() const { return memory_; }
  [[nodiscard]] std::size_t bytes_on(const DeviceSlot& slot) const;
  /// That the host lacks, and `but` too if that is given.
  [[nodiscard]] std::size_t stranded_bytes(const DeviceSlot* but = nullptr) const;

  /// The first byte on the host, with `range` brought there. Throws ArrayLost.
  const std::byte* read(Range range, Job& job);
  /// The first byte on the host, for the task that fills it.
  std::byte* write();
  /// Takes memory that a task has filled, if it has none yet.
  void adopt(std::shared_ptr<const void> memory);
  /// All of it, for the host to use. Throws ArrayLost.
  const std::shared_ptr<const void>& share(Job& job);
  const std::shared_ptr<const void>& on_host() override;

  /// The buffer on a device, with `range` brought there. It is not evicted while this is held.
  std::shared_ptr<DeviceBuffer> on_device(DeviceSlot& slot, Range range, Job& job);
  /// A kernel has filled `range` of that buffer. With `is_on_host`, it has been downloaded too.
  void written_on(DeviceSlot& slot, Range range, bool is_on_host);

  /// Gives up the device's buffer, after saving what only it holds. False if it is in use.
  bool evict(DeviceSlot& slot, Job& job);
  /// The same for a device that is closing.
  void leave(DeviceSlot& slot) noexcept;
  /// Forgets what a task that failed has written there.
  void discard(DeviceSlot& slot);
  /// Gives up every buffer that holds nothing of its own.
  void drop_spare_copies();

  /// It has none unless some of its bytes are only on devices.
  [[nodiscard]] Lineage lineage() const;
  void set_lineage(Lineage lineage);

  /// For the Router, under its lock. The streak of a result that stays is told when it is shared.
  [[nodiscard]] const std::shared_ptr<Streak>& streak() const { return streak_; }
  void join(std::shared_ptr<Streak> streak, bool is_staying_result);

 private:
  struct Copy {
    DeviceSlot* slot = nullptr;
    unsigned generation = 0;  ///< Of forks.
    std::shared_ptr<DeviceBuffer> buffer;
    RangeSet valid{};
    RangeSet unsaved{};  ///< Not on the host.
    bool is_original = false;
  };

  // These need the lock.
  std::byte* host();
  std::list<Copy>::iterator copy_on(const DeviceSlot& slot);
  void save(Copy& copy, Range range, Job& job);
  /// `spent` takes what must be destroyed after the lock is given up.
  void fetch(Range range, Job& job, Lineage& spent);
  void recover(const DeviceSlot& slot, std::string_view cause, Job& job);

  std::size_t bytes_;
  bool is_borrowed_ = false;
  DeviceSlot* lender_ = nullptr;
  mutable ForkSafeMutex
      mutex_;  // A progress callback may read the array while it is being fetched.
  std::shared_ptr<const void> memory_;
  /// Set while the host has every byte written so far. It spares readers the lock, which a thread
  /// of the parent may have held at a fork.
  std::atomic<std::byte*> whole_on_host_{nullptr};
  std::atomic<bool> has_been_on_device_{false};
  std::list<Copy> copies_;
  std::string loss_;
  Lineage lineage_;
  std::shared_ptr<Streak> streak_;
  std::atomic<bool> is_unread_result_{false};
};

using StoragePtr = std::shared_ptr<Storage>;

/// The array's own, or else a new one over its memory.
StoragePtr storage_of(const Array& array);
/// Whether a device has most of it.
bool is_on_a_device(const Array& array);
/// The same array with a storage of its own, so that all who read it share one upload.
Array stored(const Array& array);
/// For bytes that the caller keeps for as long as the storage lives.
StoragePtr storage_over(std::span<const std::byte> bytes);
/// With a copy of the bytes.
StoragePtr storage_with(std::span<const std::byte> bytes);
/// The same for a small table. Equal ones get the same storage, so each goes to a device once.
StoragePtr shared_table(std::span<const std::byte> bytes);

}  // namespace inspan
