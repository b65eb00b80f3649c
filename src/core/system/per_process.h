#pragma once

#include <atomic>
#include <memory>

namespace inspan {

/// Rises in the child at each fork.
unsigned fork_generation() noexcept;

/// The process's one T. A forked child gets a new one, because the parent's may hold locks and
/// threads that the child lacks. None is ever destroyed, so threads may use it during exit.
template <class T>
T& per_process() {
  struct Instance {
    unsigned generation = 0;
    Instance* parents = nullptr;  // Keeps it reachable for leak checkers.
    T value;
  };
  static std::atomic<Instance*> current{nullptr};
  Instance* instance = current.load(std::memory_order_acquire);
  const unsigned generation = fork_generation();
  if (instance != nullptr && instance->generation == generation) return instance->value;

  auto fresh = std::make_unique<Instance>();
  fresh->generation = generation;
  fresh->parents = instance;
  if (current.compare_exchange_strong(instance, fresh.get())) instance = fresh.release();
  return instance->value;
}

}  // namespace inspan
