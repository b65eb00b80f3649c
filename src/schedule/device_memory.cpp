#include "schedule/device_memory.h"

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/system/per_process.h"
#include "schedule/device_slot.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

// Allocating costs more than a launch, and a loop asks for the same sizes in each round.
constexpr std::size_t kMaxIdleBytes = 256 * kMebibyte;
constexpr std::size_t kMaxIdleBuffers = 64;

}  // namespace

DeviceMemory::~DeviceMemory() {
  for (const auto& [address, resident] : std::exchange(residents_, {})) {
    if (const auto storage = resident.storage.lock()) storage->leave(slot_);
  }
  account(0, held_bytes_);
}

std::shared_ptr<DeviceBuffer> DeviceMemory::acquire(std::size_t bytes, Job& job) {
  const bool may_fit = bytes <= std::min(slot_.memory_budget(), slot_.device().max_buffer_bytes());
  while (may_fit) {
    if (std::unique_ptr<DeviceBuffer> buffer = try_to_get(bytes, job)) {
      return {buffer.release(), [this, bytes, generation = fork_generation()](DeviceBuffer* freed) {
                // A forked child must not call the driver.
                if (generation == fork_generation()) {
                  release(std::unique_ptr<DeviceBuffer>(freed), bytes);
                }
              }};
    }
    if (!drop_idle() && !evict(job)) break;
  }
  fail(ErrorCode::out_of_memory, "it has too little free memory for {} bytes", bytes);
}

std::unique_ptr<DeviceBuffer> DeviceMemory::try_to_get(std::size_t bytes, Job& job) {
  const std::scoped_lock lock(mutex_);
  if (const auto idle = idle_.find(bytes); idle != idle_.end()) {
    idle_bytes_ -= bytes;
    return std::move(idle_.extract(idle).mapped());
  }
  if (held_bytes_ + bytes > slot_.memory_budget()) return nullptr;
  try {
    const ProfileScope scope(job.profiler(), "allocate", slot_.id(), Activity::setup);
    std::unique_ptr<DeviceBuffer> buffer = slot_.device().allocate(bytes);
    account(bytes, 0);
    return buffer;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return nullptr;
  }
}

void DeviceMemory::release(std::unique_ptr<DeviceBuffer> buffer, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  if (bytes > kMaxIdleBytes) {
    account(0, bytes);
    return;
  }
  while (idle_bytes_ + bytes > kMaxIdleBytes || idle_.size() == kMaxIdleBuffers) {
    drop_largest_idle();
  }
  try {
    idle_.emplace(bytes, std::move(buffer));
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    account(0, bytes);
  }
}

void DeviceMemory::account(std::size_t added, std::size_t freed) {
  held_bytes_ += added - freed;
  slot_.gate().note_memory(static_cast<std::ptrdiff_t>(added - freed));
}

void DeviceMemory::drop_largest_idle() {
  const std::size_t largest = idle_.extract(std::prev(idle_.end())).key();
  idle_bytes_ -= largest;
  account(0, largest);
}

bool DeviceMemory::drop_idle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return false;
  drop_largest_idle();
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
    return storage != nullptr && storage->evict(slot_, job);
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
