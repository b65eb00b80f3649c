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
  struct Holder {
    unsigned generation = 0;
    Holder* parents = nullptr;  // Keeps it reachable for leak checkers.
    T value;
  };
  static std::atomic<Holder*> current{nullptr};
  Holder* holder = current.load(std::memory_order_acquire);
  const unsigned generation = fork_generation();
  if (holder != nullptr && holder->generation == generation) return holder->value;

  auto fresh = std::make_unique<Holder>();
  fresh->generation = generation;
  fresh->parents = holder;
  if (current.compare_exchange_strong(holder, fresh.get())) holder = fresh.release();
  return holder->value;
}

}  // namespace inspan
