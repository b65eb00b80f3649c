#include "schedule/storage.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/memory/lru_cache.h"
#include "core/system/per_process.h"
#include "schedule/device_slot.h"

namespace inspan {

Storage::Storage(std::shared_ptr<const void> host, std::size_t bytes, bool is_borrowed)
    : bytes_(bytes),
      is_borrowed_(is_borrowed),
      memory_(std::move(host)),
      whole_on_host_(static_cast<std::byte*>(const_cast<void*>(memory_.get()))) {}

Storage::Storage(DeviceSlot& slot, std::shared_ptr<DeviceBuffer> buffer, std::size_t bytes)
    : bytes_(bytes), is_borrowed_(true), lender_(&slot), has_been_on_device_(true) {
  copies_.push_back({&slot, fork_generation(), std::move(buffer)});
  written_on(slot, {0, bytes}, false);
}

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

DeviceSlot* Storage::maker() const {
  if (!has_been_on_device_) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto made = std::ranges::find_if(copies_, [&](const Copy& copy) {
    return copy.is_original && copy.valid.size() == bytes_ && copy.generation == fork_generation();
  });
  return made == copies_.end() || made->slot->failure() ? nullptr : made->slot;
}

std::byte* Storage::host() {
  if (memory_ == nullptr) memory_ = acquire_memory(bytes_);
  auto* first = static_cast<std::byte*>(const_cast<void*>(memory_.get()));
  const auto is_saved = [](const Copy& copy) { return copy.unsaved.size() == 0; };
  if (loss_.empty() && std::ranges::all_of(copies_, is_saved)) whole_on_host_ = first;
  return first;
}

std::list<Storage::Copy>::iterator Storage::copy_on(const DeviceSlot& slot) {
  return std::ranges::find(copies_, &slot, &Copy::slot);
}

std::size_t Storage::bytes_on(const DeviceSlot& slot) const {
  if (!has_been_on_device_) return 0;
  const std::scoped_lock lock(mutex_);
  const auto copy = std::ranges::find(copies_, &slot, &Copy::slot);
  return copy == copies_.end() ? 0 : copy->valid.size();
}

std::size_t Storage::stranded_bytes(const DeviceSlot* but) const {
  if (!has_been_on_device_ || is_on_host()) return 0;
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const Copy& copy : copies_) bytes += copy.slot == but ? 0 : copy.unsaved.size();
  return bytes;
}

void Storage::recover(const DeviceSlot& slot, std::string_view cause, Job& job) {
  const std::shared_ptr<const void> made = replay(Lineage(lineage_), job);
  const std::string loss =
      fmt::format("an array could not be fetched from {}: {}", slot.id(), cause);
  if (made == nullptr) throw ArrayLost(loss + "; what it was made from is gone");
  job.warn(loss + "; the work was done again on the CPU");
  if (memory_ == nullptr) memory_ = made;
  for (Copy& copy : copies_) {
    for (const Range part :
         memory_ == made ? std::vector<Range>() : copy.unsaved.within({0, bytes_})) {
      std::copy_n(static_cast<const std::byte*>(made.get()) + part.begin, part.size(),
                  host() + part.begin);
    }
    copy.unsaved = {};
  }
}

void Storage::save(Copy& copy, Range range, Job& job) {
  const std::shared_ptr<const DeviceBuffer> in_use = copy.buffer;
  for (const Range part : copy.unsaved.within(range)) {
    if (copy.generation != fork_generation())
      return recover(*copy.slot, "a forked process cannot reach it", job);
    try {
      copy.slot->commands().download({host() + part.begin, part.size()}, *in_use, part.begin, job);
    } catch (const Error& error) {
      job.checkpoint();
      if (dynamic_cast<const DeviceLost*>(&error) != nullptr)
        copy.slot->timeline().lose(error.what());
      return recover(*copy.slot, error.what(), job);
    }
    copy.unsaved.remove(part);
    copy.slot->leases().release_ended();
  }
}

void Storage::fetch(Range range, Job& job, Lineage& spent) {
  if (!loss_.empty()) throw ArrayLost(loss_);
  for (Copy& copy : copies_) save(copy, range, job);
  host();
  if (is_on_host() && lineage_.recipe != nullptr) spent = std::exchange(lineage_, {});
}

const std::byte* Storage::read(Range range, Job& job) {
  if (const std::byte* first = whole_on_host_) return first;
  Lineage spent;
  const std::scoped_lock lock(mutex_);
  fetch(range, job, spent);
  return host();
}

std::byte* Storage::write() {
  if (std::byte* first = whole_on_host_) return first;
  const std::scoped_lock lock(mutex_);
  return host();
}

void Storage::adopt(std::shared_ptr<const void> memory) {
  const std::scoped_lock lock(mutex_);
  memory_ = std::move(memory);
  host();
}

const std::shared_ptr<const void>& Storage::share(Job& job) {
  read({0, bytes_}, job);
  if (is_unread_result_ && is_unread_result_.exchange(false)) streak_->bytes_read += bytes_;
  return memory_;
}

const std::shared_ptr<const void>& Storage::on_host() {
  if (is_on_host() && !is_unread_result_) return memory_;
  if (Job* current = Job::current()) return share(*current);
  Job job;
  return share(job);
}

std::shared_ptr<DeviceBuffer> Storage::on_device(DeviceSlot& slot, Range range, Job& job) {
  has_been_on_device_ = true;
  Lineage spent;
  std::unique_lock lock(mutex_);
  if (copy_on(slot) == copies_.end()) {
    lock.unlock();
    Copy fresh{&slot, fork_generation(), nullptr};
    // Borrowed memory might be gone before the kernel has run. No range means room for an output.
    if (!range.empty() && is_on_host() && !is_borrowed_ && slot.memory().can_wrap(bytes_)) {
      fresh.buffer = slot.memory().wrap(memory_, bytes_, false);
    }
    if (fresh.buffer != nullptr) {
      fresh.valid.add({0, bytes_});
    } else {
      fresh.buffer =
          slot.memory().acquire(bytes_, job, range.empty() ? Lane::compute : Lane::upload);
    }
    lock.lock();
    if (copy_on(slot) == copies_.end()) copies_.push_back(std::move(fresh));
  }
  Copy& copy = *copy_on(slot);
  std::shared_ptr<DeviceBuffer> buffer = copy.buffer;
  slot.memory().note_use(shared_from_this());
  for (const Range part : copy.valid.gaps(range)) {
    fetch(part, job, spent);
    slot.commands().upload(*buffer, part.begin, {host() + part.begin, part.size()}, job);
    copy.valid.add(part);
  }
  return buffer;
}

void Storage::written_on(DeviceSlot& slot, Range range, bool is_on_host) {
  const std::scoped_lock lock(mutex_);
  Copy& copy = *copy_on(slot);
  copy.valid.add(range);
  copy.is_original = true;
  if (is_on_host || range.empty()) return;
  copy.unsaved.add(range);
  whole_on_host_ = nullptr;
}

bool Storage::evict(DeviceSlot& slot, Job& job) {
  Lineage spent;
  const std::scoped_lock lock(mutex_);
  const auto copy = copy_on(slot);
  if (copy == copies_.end() || copy->buffer.use_count() > 1 || lender_ == &slot) return false;
  if (copy->unsaved.size() > 0) fetch({0, bytes_}, job, spent);
  slot.memory().forget(this);
  copies_.erase(copy);
  return true;
}

void Storage::leave(DeviceSlot& slot) noexcept {
  Lineage spent;
  const std::scoped_lock lock(mutex_);
  const auto copy = copy_on(slot);
  if (copy == copies_.end()) return;
  try {
    Job job;
    if (copy->unsaved.size() > 0) fetch({0, bytes_}, job, spent);
  } catch (...) {
    loss_ = current_error().what();
  }
  copies_.erase(copy);
}

void Storage::discard(DeviceSlot& slot) {
  const std::scoped_lock lock(mutex_);
  if (const auto copy = copy_on(slot); copy != copies_.end()) copies_.erase(copy);
  slot.memory().forget(this);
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

Lineage Storage::lineage() const {
  if (is_on_host()) return {};
  const std::scoped_lock lock(mutex_);
  return lineage_;
}

void Storage::set_lineage(Lineage lineage) {
  const std::scoped_lock lock(mutex_);
  if (!is_on_host()) std::swap(lineage_, lineage);
}

void Storage::join(std::shared_ptr<Streak> streak, bool is_staying_result) {
  if (streak_ != nullptr) return;
  streak_ = std::move(streak);
  is_unread_result_ = is_staying_result;
}

StoragePtr storage_of(const Array& array) {
  if (const auto& own = ArrayStorage::of(array)) return std::static_pointer_cast<Storage>(own);
  return std::make_shared<Storage>(ArrayStorage::data_of(array), array.bytes().size(),
                                   array.is_borrowed());
}

bool is_on_a_device(const Array& array) {
  return ArrayStorage::of(array) != nullptr && storage_of(array)->residency() != Residency::host;
}

Array stored(const Array& array) {
  if (array.empty()) return array;
  return ArrayStorage::array_in(storage_of(array), array.dtype(), array.shape(),
                                ArrayStorage::data_of(array));
}

StoragePtr storage_over(std::span<const std::byte> bytes) {
  return std::make_shared<Storage>(
      std::shared_ptr<const void>(std::shared_ptr<void>(), bytes.data()), bytes.size(), true);
}

StoragePtr storage_with(std::span<const std::byte> bytes) {
  auto storage = std::make_shared<Storage>(bytes.size());
  std::ranges::copy(bytes, storage->write());
  return storage;
}

StoragePtr shared_table(std::span<const std::byte> bytes) {
  auto& recent = per_process<LruCache<Storage, 32>>();
  const std::string_view key(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (StoragePtr known = recent.find(key)) return known;
  StoragePtr table = storage_with(bytes);
  recent.keep(key, table);
  return table;
}

}  // namespace inspan
