#include "core/system/per_process.h"

#include <pthread.h>

namespace inspan {

unsigned fork_generation() noexcept {
  static std::atomic<unsigned> generation{0};
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

}  // namespace inspan
