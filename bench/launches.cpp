// The host's time for a queued launch, which is all of `evaluate`: planning, placing and queueing.
// The driver is the tests' stand-in, so a real one's own time is not in it.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/numbers.h"
#include "device/cuda_double/control.h"
#include "inspan/inspan.h"
#include "support/scoped.h"

namespace inspan {
namespace {

constexpr int kSteps = 200;
constexpr std::size_t kRounds = 101;

/// Of a step, in the median round.
void measure(const char* name, Expr (*step)(const Expr&), bool evaluates_each) {
  Expr u = ones({1024, 1024}, DType::float32).eval();
  std::vector<double> microseconds(kRounds);
  for (double& time : microseconds) {
    double seconds = 0;
    for (int at = 0; at < kSteps; ++at) {
      u = step(u);
      const double start = steady_seconds();
      if (evaluates_each || at % 20 == 19) evaluate({u});
      seconds += steady_seconds() - start;
    }
    time = 1e6 * seconds / kSteps;
    std::ignore = u.eval();
  }
  std::ranges::sort(microseconds);
  const double median = microseconds[kRounds / 2];
  fmt::print("{:<44}{:6.1f} us (target at most 10: {})\n", name, median,
             median <= 10 ? "met" : "MISSED");
}

Expr scaled(const Expr& u) {
  return 0.5 * u + 1;
}

Expr smoothed(const Expr& u) {
  return 0.25 * (shift(u, 1, 0) + shift(u, -1, 0) + shift(u, 1, 1) + shift(u, -1, 1));
}

}  // namespace
}  // namespace inspan

int main() try {
  using namespace inspan;
  const TemporaryFolder cache;
  const ScopedVariable folder("INSPAN_CACHE_DIR", cache.path());
  const ScopedVariable driver("INSPAN_CUDA_LIBRARY", CUDA_DOUBLE);
  const ScopedVariable compiler("INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE);
  cuda_double::control().architectures = {90};
  cuda_double::control().only_times = true;
  cuda_double::control().card.slowdown = 0.1;  // So that the host never waits for it.
  const Using card({.devices = "cuda:0"});
  measure("a map, evaluated at each step", scaled, true);
  measure("a stencil, evaluated at each step", smoothed, true);
  measure("a stencil, evaluated at every 20th step", smoothed, false);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
