#include "schedule/device_memory.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/fail.h"
#include "core/system/per_process.h"
#include "schedule/device_slot.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

/// The BufferPool puts this much on a page of its own. Less is copied about as quickly as wrapped.
constexpr std::size_t kSmallestWrapped = 2 * kMebibyte;
constexpr std::size_t kPageBytes = 4096;
/// An upload this long is worth a second buffer, so that it need not wait for a kernel.
constexpr std::size_t kSmallestDoubled = kMebibyte;

}  // namespace

DeviceMemory::~DeviceMemory() {
  for (const auto& [address, resident] : std::exchange(residents_, {})) {
    if (const auto storage = resident.storage.lock()) storage->leave(slot_);
  }
  account(0, held_bytes_);
}

/// The less a buffer weighs in the budget, the more it is rounded up, so that it can be used again.
std::size_t DeviceMemory::size_class(std::size_t bytes) const {
  const std::size_t most = std::min(slot_.memory_budget(), slot_.device().max_buffer_bytes());
  if (bytes <= most / 1024) return std::bit_ceil(std::max(bytes, kPackBytes));
  return round_up(bytes, std::max(bytes <= most / 16 ? std::bit_ceil(bytes) / 16 : 0, kPackBytes));
}

std::shared_ptr<DeviceBuffer> DeviceMemory::acquire(std::size_t bytes, Job& job, Lane first_use) {
  return acquire_within(slot_.memory_budget(), bytes, first_use, job);
}

std::shared_ptr<DeviceBuffer> DeviceMemory::acquire_regardless(std::size_t bytes, Job& job) {
  return acquire_within(slot_.device().info().memory_bytes, bytes, Lane::upload, job);
}

std::shared_ptr<DeviceBuffer> DeviceMemory::acquire_within(std::size_t limit, std::size_t bytes,
                                                           Lane first_use, Job& job) {
  const bool may_fit = bytes <= std::min(limit, slot_.device().max_buffer_bytes());
  const std::size_t size = size_class(bytes);
  while (may_fit) {
    if (std::unique_ptr<DeviceBuffer> buffer = try_to_get(limit, size, first_use, job)) {
      buffer->last_foreign_use = buffer->last_use;
      return {buffer.release(), [this, size, generation = fork_generation()](DeviceBuffer* freed) {
                // A forked child must not call the driver.
                if (generation == fork_generation())
                  release(std::unique_ptr<DeviceBuffer>(freed), size);
              }};
    }
    if (!drop_idle(job) && !evict(job)) break;
  }
  fail(ErrorCode::out_of_memory, "it has too little free memory for {} bytes", bytes);
}

std::unique_ptr<DeviceBuffer> DeviceMemory::try_to_get(std::size_t limit, std::size_t bytes,
                                                       Lane first_use, Job& job) {
  const std::scoped_lock lock(mutex_);
  const auto [oldest, end] = idle_.equal_range(bytes);
  if (oldest != end && first_use == Lane::compute)
    return std::move(idle_.extract(std::prev(end)).mapped());
  const bool is_worth_doubling = oldest != end && std::next(oldest) == end &&
                                 bytes >= kSmallestDoubled &&
                                 oldest->second->last_use > slot_.timeline().ended(Lane::compute);
  if ((oldest == end || is_worth_doubling) && held_bytes_ + bytes <= limit) {
    try {
      const ProfileScope scope(job.profiler(), "allocate", slot_.id(), Activity::setup);
      std::unique_ptr<DeviceBuffer> buffer = slot_.device().allocate(bytes);
      account(bytes, 0);
      return buffer;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
    }
  }
  return oldest == end ? nullptr : std::move(idle_.extract(oldest).mapped());
}

void DeviceMemory::release(std::unique_ptr<DeviceBuffer> buffer, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    idle_.emplace(bytes, std::move(buffer));
  } catch (const std::bad_alloc&) {
    account(0, bytes);
  }
}

bool DeviceMemory::can_wrap(std::size_t bytes) const {
  return slot_.device().description().shares_host_memory && bytes >= kSmallestWrapped;
}

std::shared_ptr<DeviceBuffer> DeviceMemory::wrap(std::shared_ptr<const void> memory,
                                                 std::size_t bytes, bool is_written) {
  if (reinterpret_cast<std::uintptr_t>(memory.get()) % kPageBytes != 0) return nullptr;
  struct Wrapped {
    std::shared_ptr<const void> memory;
    std::unique_ptr<DeviceBuffer> buffer;
  };
  const std::span span(static_cast<std::byte*>(const_cast<void*>(memory.get())),
                       round_up(bytes, kPackBytes));
  auto both = std::make_unique<Wrapped>(std::move(memory), slot_.device().wrap(span, is_written));
  DeviceBuffer* buffer = both->buffer.get();
  return {buffer, [this, bytes, both = both.release(),
                   generation = fork_generation()](const DeviceBuffer* freed) {
            if (generation != fork_generation()) return;
            const Fence unused = Fence::of(Lane::compute, freed->last_use);
            slot_.timeline().hold(std::unique_ptr<Wrapped>(both), unused, bytes);
          }};
}

void DeviceMemory::give_up_all(Job& job) {
  while (drop_idle(job) || evict(job)) job.checkpoint();
}

void DeviceMemory::trim() {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t ended = slot_.timeline().ended(Lane::compute);
  std::erase_if(idle_, [&](const auto& idle) {
    if (idle.second->last_use > ended) return false;
    account(0, idle.first);
    return true;
  });
}

void DeviceMemory::account(std::size_t added, std::size_t freed) {
  held_bytes_ += added - freed;
  slot_.gate().note_memory(static_cast<std::ptrdiff_t>(added - freed));
}

bool DeviceMemory::drop_idle(Job& job) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) return false;
  auto largest = idle_.extract(std::prev(idle_.end()));
  lock.unlock();
  try {
    slot_.timeline().wait(slot_.timeline().flush(), job);  // Commands may still use it.
  } catch (...) {
    release(std::move(largest.mapped()), largest.key());
    throw;
  }
  largest.mapped().reset();
  lock.lock();
  account(0, largest.key());
  return true;
}

bool DeviceMemory::evict(Job& job) {
  std::vector<Resident> candidates;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [address, resident] : residents_) candidates.push_back(resident);
  }
  std::ranges::sort(candidates, {}, &Resident::last_use);
  return std::ranges::any_of(candidates, [&](const Resident& resident) {
    const auto storage = resident.storage.lock();
    try {
      return storage != nullptr && storage->evict(slot_, job);
    } catch (const ArrayLost&) {  // That is for whoever reads it to hear.
      if (const auto loss = slot_.failure()) throw DeviceLost(*loss);
      return false;
    }
  });
}

void DeviceMemory::note_use(const std::shared_ptr<Storage>& storage) {
  const std::scoped_lock lock(mutex_);
  residents_[storage.get()] = {storage, ++uses_};
}

void DeviceMemory::forget(const Storage* storage) {
  const std::scoped_lock lock(mutex_);
  residents_.erase(storage);
}

}  // namespace inspan
