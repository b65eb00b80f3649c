#pragma once

#include <csetjmp>

namespace inspan {

/// Runs calls into a C library whose error handler jumps to `target`; false if it did. The jump
/// skips destructors, so `calls` must not own anything.
template <class Calls>
[[gnu::noinline]] bool completes(std::jmp_buf& target, const Calls& calls) {
  if (setjmp(target) != 0) return false;
  calls();
  return true;
}

}  // namespace inspan
