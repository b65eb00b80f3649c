#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "io/bytes.h"

namespace inspan {

/// Memory that the server and its trusted workers both map, so that large bodies are not copied
/// between them. Blocks are reused, as touching fresh pages costs more than a transfer. It must
/// outlive them. Any thread may call it.
class SharedBlocks {
 public:
  /// Below this, a copy through a socket is cheaper.
  static constexpr std::size_t kSmallest = 256 << 10;

  struct Block {
    std::uint64_t id = 0;
    int descriptor = -1;
    char* memory = nullptr;
    std::size_t bytes = 0;
  };

  SharedBlocks() = default;
  SharedBlocks(const SharedBlocks&) = delete;
  SharedBlocks& operator=(const SharedBlocks&) = delete;
  ~SharedBlocks();

  /// Room whose first byte may be written through `writable`. Small room is not shared. The byte at
  /// `aligned_at` lies at a multiple of 64.
  Bytes acquire(std::size_t bytes, std::size_t aligned_at = 0);
  static char* writable(const Bytes& room) { return const_cast<char*>(room.view.begin()); }

  /// The block in which they lie.
  std::optional<Block> find(std::string_view bytes) const;

  [[nodiscard]] std::size_t idle_bytes() const { return idle_bytes_; }
  /// At the ends of blocks that are in use.
  [[nodiscard]] std::size_t unused_bytes() const { return unused_bytes_; }
  void free_idle() { trim(0); }

 private:
  Block take(std::size_t bytes, std::size_t unused);
  void release(const Block& block, std::size_t unused);
  void trim(std::size_t keep_bytes);

  mutable std::mutex mutex_;
  std::map<const char*, Block> in_use_;
  std::deque<Block> idle_;  // Oldest first.
  std::atomic<std::size_t> idle_bytes_{0};
  std::atomic<std::size_t> unused_bytes_{0};
  std::uint64_t made_ = 0;
};

}  // namespace inspan
