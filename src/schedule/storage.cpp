#include "schedule/storage.h"

#include <algorithm>

#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/system/per_process.h"
#include "schedule/device_slot.h"

namespace inspan {

Storage::Storage(std::shared_ptr<const void> host, std::size_t bytes, bool is_borrowed)
    : bytes_(bytes),
      is_borrowed_(is_borrowed),
      memory_(std::move(host)),
      whole_on_host_(static_cast<std::byte*>(const_cast<void*>(memory_.get()))) {}

Storage::~Storage() {
  for (const Copy& copy : copies_) {
    if (copy.generation == fork_generation()) copy.slot->memory().forget(this);
  }
}

Residency Storage::residency() const {
  if (!has_been_on_device_) return Residency::host;
  const std::scoped_lock lock(mutex_);
  std::size_t valid = 0;
  std::size_t unsaved = 0;
  for (const Copy& copy : copies_) {
    valid += copy.valid.size();
    unsaved += copy.unsaved.size();
  }
  if (2 * unsaved > bytes_) return Residency::device;
  return 2 * valid > bytes_ ? Residency::both : Residency::host;
}

std::byte* Storage::host() {
  if (memory_ == nullptr) memory_ = acquire_memory(bytes_);
  auto* first = static_cast<std::byte*>(const_cast<void*>(memory_.get()));
  const auto is_saved = [](const Copy& copy) { return copy.unsaved.size() == 0; };
  if (loss_.empty() && std::ranges::all_of(copies_, is_saved)) whole_on_host_ = first;
  return first;
}

std::vector<Storage::Copy>::iterator Storage::copy_on(const DeviceSlot& slot) {
  return std::ranges::find(copies_, &slot, &Copy::slot);
}

void Storage::save(Copy& copy, Range range, Job& job) {
  for (const Range part : copy.unsaved.within(range)) {
    if (copy.generation != fork_generation()) {
      throw ArrayLost(
          fmt::format("an array is on {}, which a forked process cannot reach", copy.slot->id()));
    }
    const std::span<std::byte> target(host() + part.begin, part.size());
    try {
      const ProfileScope scope(job.profiler(), "download", copy.slot->id(), Activity::transfer,
                               part.size());
      Workspace workspace = copy.slot->borrow_workspace();
      workspace.queue->download(target, *copy.buffer, part.begin);
      copy.slot->return_workspace(std::move(workspace));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::device_failure) copy.slot->disable(error.what());
      throw ArrayLost(
          fmt::format("an array could not be fetched from {}: {}", copy.slot->id(), error.what()));
    }
    copy.unsaved.remove(part);
  }
}

void Storage::fetch(Range range, Job& job) {
  if (!loss_.empty()) throw ArrayLost(loss_);
  for (Copy& copy : copies_) save(copy, range, job);
}

const std::byte* Storage::read(Range range, Job& job) {
  if (const std::byte* first = whole_on_host_) return first;
  const std::scoped_lock lock(mutex_);
  fetch(range, job);
  return host();
}

std::byte* Storage::write() {
  if (std::byte* first = whole_on_host_) return first;
  const std::scoped_lock lock(mutex_);
  return host();
}

std::shared_ptr<const void> Storage::share(Job& job) {
  read({0, bytes_}, job);
  return memory_;
}

std::shared_ptr<DeviceBuffer> Storage::on_device(DeviceSlot& slot, Range range, Queue& queue,
                                                 Job& job) {
  has_been_on_device_ = true;
  std::unique_lock lock(mutex_);
  if (copy_on(slot) == copies_.end()) {
    lock.unlock();
    std::shared_ptr<DeviceBuffer> fresh = slot.memory().acquire(bytes_, job);
    lock.lock();
    if (copy_on(slot) == copies_.end()) {
      copies_.push_back({&slot, fork_generation(), std::move(fresh)});
    }
  }
  Copy& copy = *copy_on(slot);
  slot.memory().note_use(shared_from_this());
  for (const Range part : copy.valid.gaps(range)) {
    fetch(part, job);
    const ProfileScope scope(job.profiler(), "upload", slot.id(), Activity::transfer, part.size());
    queue.upload(*copy.buffer, {host() + part.begin, part.size()}, part.begin);
    copy.valid.add(part);
  }
  return copy.buffer;
}

void Storage::written_on(DeviceSlot& slot, Range range, bool is_on_host) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = *copy_on(slot);
  copy.valid.add(range);
  if (is_on_host || range.empty()) return;
  copy.unsaved.add(range);
  whole_on_host_ = nullptr;
}

bool Storage::evict(DeviceSlot& slot, Job& job) {
  const std::scoped_lock lock(mutex_);
  const auto copy = copy_on(slot);
  if (copy == copies_.end() || copy->buffer.use_count() > 1) return false;
  save(*copy, {0, bytes_}, job);
  slot.memory().forget(this);
  copies_.erase(copy);
  return true;
}

void Storage::leave(DeviceSlot& slot) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto copy = copy_on(slot);
  if (copy == copies_.end()) return;
  try {
    Job job;
    save(*copy, {0, bytes_}, job);
  } catch (...) {
    loss_ = current_error().what();
  }
  copies_.erase(copy);
}

void Storage::drop_spare_copies() {
  if (!has_been_on_device_) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(copies_, [&](const Copy& copy) {
    if (copy.buffer.use_count() > 1 || copy.unsaved.size() > 0) return false;
    if (copy.generation == fork_generation()) copy.slot->memory().forget(this);
    return true;
  });
}

}  // namespace inspan
