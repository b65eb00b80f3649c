#include "array/plan/context.h"

#include <algorithm>

#include "array/graph/home_device.h"
#include "core/system/per_process.h"
#include "inspan/expr.h"
#include "schedule/engine.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace lazy {
namespace {

thread_local Context* current = nullptr;

const RunOptions& default_options() {
  static const auto* const options = new RunOptions;  // Threads may use it during exit.
  return *options;
}

Reach reach_of(const RunOptions& options, std::uint8_t home) {
  using namespace std::string_view_literals;
  if (options.devices != "auto"sv) return options.devices == "cpu"sv ? Reach::host : Reach::device;
  if (home != 0) return home_named(home) == "cpu"sv ? Reach::host : Reach::device;
  auto& engine = per_process<Engine>();
  if (engine.sharing().config().is_everywhere(Policy::Kind::gpu_always, options))
    return Reach::device;
  return engine.has_automatic_device() ? Reach::either : Reach::host;
}

}  // namespace

Context::Context() : outer_(std::exchange(current, this)) {}

Context::~Context() {
  // One that was held in an optional or on the heap need not be the innermost.
  Context** link = &current;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

Result Context::run_here(const std::function<void(Job&)>& work, std::uint8_t home) {
  if (current != nullptr) return current->run(work, home);
  Job job(with_home({}, home));
  work(job);
  return job.result();
}

RunOptions Context::with_home(RunOptions options, std::uint8_t home) {
  if (home != 0 && options.devices == "auto") options.devices = home_named(home);
  return options;
}

Reach Context::reach(std::uint8_t home) {
  return reach_of(current != nullptr ? current->options() : default_options(), home);
}

std::optional<Context::Brief> Context::brief(std::uint8_t home) {
  const RunOptions& options = current != nullptr ? current->options() : default_options();
  if (options.profile || options.on_progress || options.stop.stop_possible() ||
      (current != nullptr && current->has_job()))
    return std::nullopt;
  return Brief{reach_of(options, home), options.threads};
}

}  // namespace lazy

struct Using::State final : lazy::Context {
  const RunOptions& options() override { return chosen; }
  Result run(const std::function<void(Job&)>& work, std::uint8_t home) override {
    Job job(with_home(chosen, home));
    work(job);
    Result result = job.result();
    for (const std::string& warning : result.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    return result;
  }

  RunOptions chosen;
  std::vector<std::string> warnings;
};

Using::Using(RunOptions options) : state_(std::make_unique<State>()) {
  state_->chosen = std::move(options);
  state_->run([](Job& job) { choose_devices(job); }, 0);
}

Using::~Using() = default;

const std::vector<std::string>& Using::warnings() const noexcept {
  return state_->warnings;
}

}  // namespace inspan
