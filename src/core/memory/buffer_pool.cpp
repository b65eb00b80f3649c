#include "core/memory/buffer_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/fail.h"
#include "core/system/per_process.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) static_cast<void>(0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) static_cast<void>(0)
#endif

namespace inspan {
namespace {

constexpr std::size_t kSmallestPooled = std::size_t{32} << 10;  // malloc is quick below this.
constexpr std::size_t kHugePage = 2 * kMebibyte;
constexpr std::size_t kLargestRequest = std::size_t{1} << 46;

/// Eight sizes to each doubling, so at most an eighth is wasted.
std::size_t size_class(std::size_t bytes) {
  return round_up(std::max<std::size_t>(bytes, 1),
                  std::max(std::bit_floor(bytes) / 8, BufferPool::kAlignment));
}

void* allocate(std::size_t bytes) {
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : BufferPool::kAlignment, bytes) != 0) {
    return nullptr;
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

std::shared_ptr<void> BufferPool::acquire(std::size_t bytes) {
  if (bytes > kLargestRequest) fail(ErrorCode::out_of_memory, "cannot allocate {} bytes", bytes);
  const std::size_t rounded = size_class(bytes);
#ifndef __SANITIZE_ADDRESS__
  // Aligning by hand takes a third of the time that the C library does.
  if (void* block =
          rounded < kSmallestPooled - kAlignment ? std::malloc(rounded + kAlignment) : nullptr) {
    return {std::shared_ptr<void>(block, Return{this, rounded, fork_generation()}),
            static_cast<std::byte*>(block) + -reinterpret_cast<std::uintptr_t>(block) % kAlignment};
  }
#endif
  void* memory = rounded >= kSmallestPooled ? take_idle(rounded) : nullptr;
  if (memory == nullptr) memory = allocate(rounded);
  if (memory == nullptr) {
    trim(0);
    memory = allocate(rounded);
  }
  if (memory == nullptr) {
    fail(ErrorCode::out_of_memory, "out of memory: cannot allocate {} MiB",
         ceil_div(bytes, kMebibyte));
  }
  ASAN_POISON_MEMORY_REGION(memory, rounded);
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return {memory, Return{this, rounded, fork_generation()}};
}

void BufferPool::Return::operator()(void* freed) const noexcept {
  // After a fork, a thread that the child lacks may hold the pool's lock.
  if (generation == fork_generation()) {
    pool->release({freed, bytes});
  } else {
    std::free(freed);
  }
}

bool BufferPool::is_sole_owner(const std::shared_ptr<const void>& memory) {
  return memory.use_count() == 1 && std::get_deleter<Return>(memory) != nullptr;
}

std::size_t BufferPool::idle_bytes() const {
  const std::scoped_lock lock(mutex_);
  return idle_bytes_;
}

void* BufferPool::take_idle(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  // The newest is the likeliest to be in the cache.
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                  [&](const Block& block) { return block.bytes == bytes; });
  if (found == idle_.rend()) return nullptr;
  void* memory = found->memory;
  idle_.erase(std::next(found).base());
  idle_bytes_ -= bytes;
  return memory;
}

void BufferPool::release(Block block) noexcept {
  if (block.bytes < kSmallestPooled || block.bytes > max_idle_bytes_) {
    std::free(block.memory);
    return;
  }
  ASAN_POISON_MEMORY_REGION(block.memory, block.bytes);
  try {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(block);
    idle_bytes_ += block.bytes;
  } catch (const std::bad_alloc&) {
    std::free(block.memory);
  }
  trim(max_idle_bytes_);
}

void BufferPool::trim(std::size_t keep_bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  while (idle_bytes_ > keep_bytes) {
    std::free(idle_.front().memory);
    idle_bytes_ -= idle_.front().bytes;
    idle_.pop_front();
  }
}

std::shared_ptr<void> acquire_memory(std::size_t bytes) {
  return per_process<BufferPool>().acquire(bytes);
}

}  // namespace inspan
