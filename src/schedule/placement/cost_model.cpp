#include "schedule/placement/cost_model.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "schedule/device_slot.h"

namespace inspan {

namespace {

constexpr double kGuessedDiscoverySeconds = 0.25;
constexpr double kGuessedCompilingSeconds = 0.25;
constexpr double kGuessedLoadingSeconds = 0.01;
constexpr double kGuessedBytesPerSecond = 10e9;
constexpr double kGuessedCoresPerDevice = 100;
/// For sizing launches, where too slow a device does the harm.
constexpr double kCautiousCoresPerDevice = 8;
/// Timing a launch costs as much as queueing it. Prime, so that it meets each kernel of a loop.
constexpr unsigned kRunsBetweenTimings = 31;
constexpr std::size_t kFirstTimings = 3;
constexpr std::size_t kMaxRememberedKernels = 10000;

const char* const kDiscovery = "opening the drivers";

std::string link_name(Lane lane, const std::string& toolchain) {
  return (lane == Lane::upload ? "a byte up to " : "a byte down from ") + toolchain;
}

std::string startup_name(const TaskLayout& layout, const std::string& toolchain) {
  return fmt::format("{} startup on {}", layout.name, toolchain);
}

std::string startup_name(Startup startup, const std::string& toolchain) {
  return (startup == Startup::compiling ? "compiling on " : "loading on ") + toolchain;
}

}  // namespace

std::size_t cpu_threads(const TaskLayout& layout, const Job& job) {
  return std::min(static_cast<std::size_t>(job.threads()), ceil_div(layout.items, layout.grain));
}

double cpu_guess(const TaskLayout& layout, const Job& job) {
  return layout.seconds() / static_cast<double>(cpu_threads(layout, job));
}

std::string toolchain_of(const DeviceSlot* slot, const Job& job) {
  return slot != nullptr ? slot->device().toolchain()
                         : fmt::format("cpu {} x{}", name_of(job.simd()), job.threads());
}

std::string CostModel::name_of(const TaskLayout& layout, std::string_view variant,
                               std::string_view toolchain) {
  return fmt::format(FMT_COMPILE("{} {} {}{} on {}"), layout.name,
                     std::ilogb(static_cast<double>(layout.items)),
                     std::ilogb(layout.seconds_per_item), variant, toolchain);
}

KernelPace CostModel::kernel_pace(const TaskLayout& layout, const std::string& toolchain) {
  KernelPace pace{name_of(layout, " kernels", toolchain)};
  const RecentSamples slowness = history_.samples(pace.name);
  pace.is_measured = slowness.size() > 0;
  pace.wants_timing = slowness.size() < kFirstTimings || ++paces_given_ % kRunsBetweenTimings == 0;
  pace.seconds_per_item =
      layout.seconds_per_item * slowness.typical().value_or(1 / kGuessedCoresPerDevice);
  pace.cautious_seconds_per_item =
      layout.seconds_per_item * slowness.typical().value_or(1 / kCautiousCoresPerDevice);
  if (pace.is_measured) {
    const double filling = history_.typical("filling " + pace.name).value_or(1);
    pace.filling_items =
        static_cast<std::size_t>(std::clamp(filling, 1.0, static_cast<double>(layout.items)));
  }
  return pace;
}

void CostModel::note_kernel(const std::string& name, double slowness,
                            std::size_t filling_items) noexcept {
  if (slowness <= 0) return;  // The device's clock is too coarse.
  try {
    history_.record("filling " + name, static_cast<double>(filling_items));
    history_.record(name, slowness);
  } catch (...) {  // NOLINT(bugprone-empty-catch): only a measurement is lost.
  }
}

double CostModel::seconds_per_byte(Lane lane, const std::string& toolchain) {
  return history_.typical(link_name(lane, toolchain)).value_or(1 / kGuessedBytesPerSecond);
}

void CostModel::note_link(Lane lane, const std::string& toolchain, double seconds_per_byte) {
  history_.record(link_name(lane, toolchain), seconds_per_byte);
}

double CostModel::startup_price(const Task& task, const TaskLayout& layout,
                                const std::string& toolchain, DeviceSlot* slot) {
  // A fixed kernel that has started here before is in the disk cache.
  bool is_cached =
      !layout.kernel_is_generated && history_.typical(startup_name(layout, toolchain)).has_value();
  if (layout.kernel_is_generated && slot != nullptr) {
    const std::size_t key =
        std::hash<std::string_view>()(task.kernel().text) ^ std::hash<DeviceSlot*>()(slot);
    const std::scoped_lock lock(mutex_);
    if (is_cached_.size() > kMaxRememberedKernels) is_cached_.clear();
    const auto [known, is_new] = is_cached_.try_emplace(key);
    if (is_new) known->second = slot->has_cached(task.kernel());
    is_cached = known->second;
  }
  return history_
      .typical(startup_name(is_cached ? Startup::loading : Startup::compiling, toolchain))
      .value_or(is_cached ? kGuessedLoadingSeconds : kGuessedCompilingSeconds);
}

void CostModel::note_startup(const TaskLayout& layout, const std::string& toolchain,
                             Startup startup, double seconds) {
  if (startup == Startup::nothing) return;
  history_.record(startup_name(startup, toolchain), seconds);
  history_.record(startup_name(layout, toolchain), seconds);
}

double CostModel::discovery_price() {
  return history_.typical(kDiscovery).value_or(kGuessedDiscoverySeconds);
}

void CostModel::note_discovery(double seconds) {
  history_.record(kDiscovery, seconds);
}

}  // namespace inspan
