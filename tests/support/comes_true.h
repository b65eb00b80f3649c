#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace inspan {

/// For what another thread brings about. The limit only ends a test that has failed.
inline bool comes_true(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 20000 && !condition(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return condition();
}

}  // namespace inspan
