#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "core/system/per_process.h"

namespace inspan {

/// A recursive mutex for one that is held through long waits. A forked child finds it free, though
/// a thread that the child lacks may have held it.
class ForkSafeMutex {
 public:
  void lock() {
    const unsigned generation = fork_generation();
    if (ready_in_ != generation && claimed_in_.exchange(generation) != generation) {
      std::construct_at(&mutex_);
      ready_in_ = generation;
    }
    while (ready_in_ != generation) std::this_thread::yield();
    mutex_.lock();
  }

  void unlock() { mutex_.unlock(); }

 private:
  std::recursive_mutex mutex_;
  std::atomic<unsigned> claimed_in_{fork_generation()};
  std::atomic<unsigned> ready_in_{claimed_in_.load()};
};

}  // namespace inspan
