#include "service/workers/shared_blocks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/memory/buffer_pool.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxIdleBytes = 256 * kMebibyte;
constexpr std::size_t kMaxIdleBlocks = 32;

void destroy(const SharedBlocks::Block& block) {
  munmap(block.memory, block.bytes);
  // This frees the pages even where a worker still maps them.
  [[maybe_unused]] const int failed = ftruncate(block.descriptor, 0);
  close(block.descriptor);
}

}  // namespace

SharedBlocks::~SharedBlocks() {
  for (const Block& block : idle_) destroy(block);
}

Bytes SharedBlocks::acquire(std::size_t bytes, std::size_t aligned_at) {
  const std::size_t skipped = round_up(aligned_at, BufferPool::kAlignment) - aligned_at;
  const std::size_t needed = bytes + skipped;
  if (needed < kSmallest) {
    std::shared_ptr<void> memory = acquire_memory(needed);
    return {{static_cast<char*>(memory.get()) + skipped, bytes}, memory};
  }
  const std::size_t unused = round_up(needed, std::bit_floor(needed) / 4) - needed;
  const Block block = take(needed + unused, unused);
  return {{block.memory + skipped, bytes},
          std::shared_ptr<char>(
              block.memory, [this, block, unused](char* /*memory*/) { release(block, unused); })};
}

SharedBlocks::Block SharedBlocks::take(std::size_t bytes, std::size_t unused) {
  const std::scoped_lock lock(mutex_);
  Block block;
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(),
                                  [&](const Block& idle) { return idle.bytes == bytes; });
  if (found != idle_.rend()) {
    block = *found;
    idle_.erase(std::next(found).base());
    idle_bytes_ -= bytes;
  } else {
    const int descriptor = memfd_create("inspan", MFD_CLOEXEC);
    void* memory = descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0
                       ? MAP_FAILED
                       : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
      const std::string cause = errno_text();
      close(descriptor);
      fail(ErrorCode::out_of_memory, "the server has no room for {} MiB: {}",
           ceil_div(bytes, kMebibyte), cause);
    }
    block = {++made_, descriptor, static_cast<char*>(memory), bytes};
  }
  unused_bytes_ += unused;
  return in_use_[block.memory] = block;
}

void SharedBlocks::release(const Block& block, std::size_t unused) {
  std::unique_lock lock(mutex_);
  in_use_.erase(block.memory);
  idle_.push_back(block);
  idle_bytes_ += block.bytes;
  unused_bytes_ -= unused;
  lock.unlock();
  trim(kMaxIdleBytes);
}

void SharedBlocks::trim(std::size_t keep_bytes) {
  std::unique_lock lock(mutex_);
  while (idle_bytes_ > keep_bytes || idle_.size() > kMaxIdleBlocks) {
    const Block oldest = idle_.front();
    idle_.pop_front();
    idle_bytes_ -= oldest.bytes;
    lock.unlock();
    destroy(oldest);
    lock.lock();
  }
}

std::optional<SharedBlocks::Block> SharedBlocks::find(std::string_view bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto after = in_use_.upper_bound(bytes.begin());
  if (after == in_use_.begin()) return std::nullopt;
  const Block& block = std::prev(after)->second;
  return std::less_equal<>()(bytes.end(), block.memory + block.bytes) ? std::optional(block)
                                                                      : std::nullopt;
}

}  // namespace inspan
