#include "array/plan/context.h"

#include <algorithm>

#include "inspan/expr.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace lazy {
namespace {

thread_local Context* current = nullptr;

}  // namespace

Context::Context() : outer_(std::exchange(current, this)) {}

Context::~Context() {
  // One that was held in an optional or on the heap need not be the innermost.
  Context** link = &current;
  while (*link != nullptr && *link != this) link = &(*link)->outer_;
  if (*link == this) *link = outer_;
}

Result Context::run_here(const std::function<void(Job&)>& work) {
  if (current != nullptr) return current->run(work);
  Job job;
  work(job);
  return job.result();
}

}  // namespace lazy

struct Using::State final : lazy::Context {
  Result run(const std::function<void(Job&)>& work) override {
    Job job(options);
    work(job);
    Result result = job.result();
    for (const std::string& warning : result.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    return result;
  }

  RunOptions options;
  std::vector<std::string> warnings;
};

Using::Using(RunOptions options) : state_(std::make_unique<State>()) {
  state_->options = std::move(options);
  state_->run([](Job& job) { choose_devices(job); });
}

Using::~Using() = default;

const std::vector<std::string>& Using::warnings() const noexcept {
  return state_->warnings;
}

}  // namespace inspan
