#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>

#include "core/numbers.h"

namespace inspan {

/// Keeps freed blocks for reuse: touching fresh pages costs three times as much as filling them.
class BufferPool {
 public:
  static constexpr std::size_t kAlignment = 64;

  explicit BufferPool(std::size_t max_idle_bytes = 256 * kMebibyte)
      : max_idle_bytes_(max_idle_bytes) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() { trim(0); }

  /// Uninitialised, aligned memory that returns to the pool, which must outlive it.
  std::shared_ptr<void> acquire(std::size_t bytes);
  [[nodiscard]] std::size_t idle_bytes() const;
  /// Frees idle blocks until no more than so much is left.
  void trim(std::size_t keep_bytes) noexcept;

  /// Whether it came from a pool and nothing else holds it, so that it may be written again.
  static bool is_sole_owner(const std::shared_ptr<const void>& memory);

 private:
  struct Return {
    BufferPool* pool;
    std::size_t bytes;
    unsigned generation;

    void operator()(void* freed) const noexcept;
  };

  struct Block {
    void* memory;
    std::size_t bytes;
  };

  void* take_idle(std::size_t bytes);
  void release(Block block) noexcept;

  std::size_t max_idle_bytes_;
  mutable std::mutex mutex_;
  std::deque<Block> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
};

/// From the process's pool.
std::shared_ptr<void> acquire_memory(std::size_t bytes);

}  // namespace inspan
