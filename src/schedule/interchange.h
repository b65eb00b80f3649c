#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schedule/storage.h"

// Arrays on a card that other libraries in the process read, or own.

namespace inspan {

/// The stream that the card's kernels run on.
std::uintptr_t kernel_stream(DeviceSlot& slot, Job& job);

/// Keeps an array's buffer on a card for another library. Its end waits for the card, as that
/// library may have queued reads on any stream.
class CardLoan {
 public:
  /// `reader` is made to wait for the array. Without one, the library orders its own streams.
  CardLoan(Storage& storage, DeviceSlot& slot, std::optional<std::uintptr_t> reader, Job& job);
  CardLoan(const CardLoan&) = delete;
  CardLoan& operator=(const CardLoan&) = delete;
  ~CardLoan();

  [[nodiscard]] std::uintptr_t address() const;

 private:
  DeviceSlot& slot_;
  std::shared_ptr<DeviceBuffer> buffer_;
  unsigned generation_;
};

/// Over bytes that `owner` keeps on the card. Read it only through CardReadings.
StoragePtr borrow_on_card(DeviceSlot& slot, std::uintptr_t address, std::size_t bytes,
                          std::shared_ptr<const void> owner);

/// One job's reading of what is borrowed on cards. It comes after all that the owners have queued,
/// and is over when this is destroyed.
class CardReadings {
 public:
  CardReadings() = default;
  CardReadings(const CardReadings&) = delete;
  CardReadings& operator=(const CardReadings&) = delete;
  ~CardReadings();

  /// A storage for this job alone, so that no copy of the bytes outlasts it.
  StoragePtr begin(const StoragePtr& borrowed, Job& job);

 private:
  std::vector<StoragePtr> borrowed_;
};

}  // namespace inspan
