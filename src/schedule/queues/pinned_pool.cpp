#include "schedule/queues/pinned_pool.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "core/memory/buffer_pool.h"
#include "core/numbers.h"

namespace inspan {

namespace {

constexpr std::size_t kSmallestBlock = 4 * kMebibyte;  // Pinning takes about a millisecond.
constexpr std::size_t kMaxPinnedBytes = 256 * kMebibyte;

}  // namespace

std::shared_ptr<std::byte> PinnedPool::acquire(std::size_t bytes, bool must) {
  const std::scoped_lock lock(mutex_);
  bytes = round_up(bytes, 256);
  const auto part_of = [&](Block& block) -> std::shared_ptr<std::byte> {
    block.used += bytes;
    return {block.memory, block.memory->data() + block.used - bytes};
  };
  for (Block& block : blocks_) {
    // Copying the pointer orders this thread after the one that let go of it.
    if (std::shared_ptr(block.memory).use_count() == 2) block.used = 0;
    if (block.used + bytes <= block.bytes) return part_of(block);
  }
  const std::size_t size = std::max(kSmallestBlock, std::bit_ceil(bytes));
  const auto has_room = [&] {
    std::size_t total = size;
    for (const Block& block : blocks_) total += block.bytes;
    return total <= kMaxPinnedBytes;
  };
  if (!has_room()) std::erase_if(blocks_, std::mem_fn(&Block::is_free));
  if (!has_room() && !must) return nullptr;
  const auto place = std::ranges::upper_bound(blocks_, size, {}, &Block::bytes);
  try {
    return part_of(*blocks_.insert(place, {device_.allocate_pinned(size), size}));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  // Drivers copy through any memory, only slowly, and a result must still come back.
  return std::static_pointer_cast<std::byte>(acquire_memory(bytes));
}

void PinnedPool::trim() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(blocks_, std::mem_fn(&Block::is_free));
}

}  // namespace inspan
