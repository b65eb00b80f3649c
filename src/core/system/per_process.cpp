#include "core/system/per_process.h"

#include <pthread.h>

namespace inspan {

namespace {

constinit std::atomic<unsigned> forks_seen{0};

// At load, not on first use: a fork that is under way passes over a handler that comes meanwhile.
[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { ++forks_seen; });

}  // namespace

unsigned fork_generation() noexcept {
  return forks_seen.load(std::memory_order_relaxed);
}

}  // namespace inspan
