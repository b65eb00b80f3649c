#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "device/device.h"

namespace inspan {

/// The pinned memory that one device's copies go through. Any thread may call it.
class PinnedPool {
 public:
  explicit PinnedPool(Device& device) : device_(device) {}

  /// Null if it would have to grow beyond its bound, unless it must.
  std::shared_ptr<std::byte> acquire(std::size_t bytes, bool must);
  /// Frees what no copy is using.
  void trim();

 private:
  /// Handed out from the front, and whole again when no part of it is held.
  struct Block {
    std::shared_ptr<PinnedMemory> memory;
    std::size_t bytes = 0;
    std::size_t used = 0;

    [[nodiscard]] bool is_free() const { return memory.use_count() == 1; }
  };

  Device& device_;
  std::mutex mutex_;
  std::vector<Block> blocks_;  // The smallest first.
};

}  // namespace inspan
