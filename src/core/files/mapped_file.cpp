#include "core/files/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

/// A mapping as the signal handler sees it, which can take no lock. Slots are reused, never freed.
struct MappedFile::Slot {
  std::atomic<bool> is_taken{true};
  std::atomic<char*> first{nullptr};
  std::atomic<std::size_t> size{0};
  std::atomic<bool> has_faulted{false};
  Slot* next = nullptr;
};

namespace {

std::atomic<MappedFile::Slot*> all_slots{nullptr};
std::atomic<int> faulted_slots{0};
struct sigaction earlier_handler;

void on_bus_error(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  for (MappedFile::Slot* slot = all_slots; slot != nullptr && info->si_code > 0;
       slot = slot->next) {
    char* first = slot->first;
    if (first == nullptr || address - reinterpret_cast<std::uintptr_t>(first) >= slot->size)
      continue;
    if (!slot->has_faulted.exchange(true)) ++faulted_slots;
    // What comes before stays, as readers have checked it and rely on it. No page is larger.
    const std::size_t kept =
        (address - reinterpret_cast<std::uintptr_t>(first)) & ~std::size_t{0xFFFF};
    if (mmap(first + kept, slot->size - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) != MAP_FAILED)
      return;
  }
  if ((earlier_handler.sa_flags & SA_SIGINFO) != 0)
    return earlier_handler.sa_sigaction(signal, info, context);
  sigaction(SIGBUS, &earlier_handler, nullptr);
  raise(signal);
}

MappedFile::Slot& take_slot() {
  [[maybe_unused]] static const int installed = [] {
    struct sigaction action{};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    return sigaction(SIGBUS, &action, &earlier_handler);
  }();
  for (MappedFile::Slot* slot = all_slots; slot != nullptr; slot = slot->next) {
    if (!slot->is_taken && !slot->is_taken.exchange(true)) return *slot;
  }
  auto* fresh = new MappedFile::Slot{.next = all_slots};
  while (!all_slots.compare_exchange_weak(fresh->next, fresh)) continue;
  return *fresh;
}

}  // namespace

MappedFile::MappedFile(const FileDescriptor& file, std::size_t size, std::filesystem::path path)
    : path_(std::move(path)) {
  if (size == 0) return;
  struct stat status{};
  fstat(file.number(), &status);
  identity_ = {status.st_dev, status.st_ino};
  void* first = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (first == MAP_FAILED) fail(ErrorCode::io_failure, "{}", errno_text());
  bytes_ = {static_cast<const char*>(first), size};
  slot_ = &take_slot();
  slot_->size = size;
  slot_->first = static_cast<char*>(first);
}

MappedFile::~MappedFile() {
  if (slot_ == nullptr) return;
  munmap(slot_->first.exchange(nullptr), bytes_.size());
  if (slot_->has_faulted.exchange(false)) --faulted_slots;
  slot_->is_taken = false;
}

void MappedFile::release_pages() const {
  if (slot_ != nullptr) madvise(slot_->first, bytes_.size(), MADV_DONTNEED);
}

void MappedFile::require_whole() const {
  if (slot_ == nullptr) return;
  // The rest of the last page reads as zeros without a fault.
  struct stat now{};
  const bool has_shrunk = stat(path_.c_str(), &now) == 0 &&
                          identity_ == decltype(identity_)(now.st_dev, now.st_ino) &&
                          static_cast<std::size_t>(now.st_size) < bytes_.size();
  if (has_shrunk || slot_->has_faulted)
    fail(ErrorCode::bad_input, "{} was cut short while it was being read", quote(path_.native()));
}

bool MappedFile::has_any_faulted() {
  return faulted_slots.load(std::memory_order_relaxed) > 0;
}

}  // namespace inspan
