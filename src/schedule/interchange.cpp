#include "schedule/interchange.h"

#include <algorithm>

#include "core/fail.h"
#include "core/system/per_process.h"
#include "schedule/device_slot.h"

namespace inspan {

std::uintptr_t kernel_stream(DeviceSlot& slot, Job& job) {
  std::uintptr_t stream = 0;
  slot.timeline().issue({.name = "interchange"}, job, [&](Queue& queue, std::uint64_t /*number*/) {
    stream = slot.device().interchange()->stream_of(queue);
  });
  slot.attend(true);
  return stream;
}

CardLoan::CardLoan(Storage& storage, DeviceSlot& slot, std::optional<std::uintptr_t> reader,
                   Job& job)
    : slot_(slot),
      buffer_(storage.on_device(slot, {0, storage.bytes()}, job)),
      generation_(fork_generation()) {
  const std::uintptr_t own = kernel_stream(slot, job);
  if (reader) slot.device().interchange()->order(own, *reader);
}

CardLoan::~CardLoan() {
  if (generation_ != fork_generation()) return;
  Job job;
  job.guard([&] { slot_.device().interchange()->wait_for_all(); });
}

std::uintptr_t CardLoan::address() const {
  return slot_.device().interchange()->address_of(*buffer_);
}

StoragePtr borrow_on_card(DeviceSlot& slot, std::uintptr_t address, std::size_t bytes,
                          std::shared_ptr<const void> owner) {
  struct Borrowed {
    std::shared_ptr<const void> owner;
    std::unique_ptr<DeviceBuffer> buffer;
  };
  const auto both = std::make_shared<Borrowed>(
      Borrowed{std::move(owner), slot.device().interchange()->borrow(address)});
  return std::make_shared<Storage>(slot, std::shared_ptr<DeviceBuffer>(both, both->buffer.get()),
                                   bytes);
}

StoragePtr CardReadings::begin(const StoragePtr& borrowed, Job& job) {
  DeviceSlot& slot = *borrowed->lender();
  if (borrowed->maker() == nullptr) {
    throw ArrayLost(fmt::format("a borrowed array cannot be read on {}: {}", slot.id(),
                                slot.failure().value_or("a forked process cannot reach it")));
  }
  if (std::ranges::count(borrowed_, &slot, &Storage::lender) == 0)
    slot.device().interchange()->wait_for_all();
  borrowed_.push_back(borrowed);
  return std::make_shared<Storage>(slot, borrowed->on_device(slot, {}, job), borrowed->bytes());
}

CardReadings::~CardReadings() {
  for (const StoragePtr& borrowed : borrowed_) {
    Job job;  // Not the one that may have been cancelled.
    Timeline& timeline = borrowed->lender()->timeline();
    job.guard([&] { timeline.wait(timeline.flush(), job); });
  }
}

}  // namespace inspan
