#include "device/driver_call.h"

#include <mutex>

#include "core/numbers.h"
#include "core/system/per_process.h"

namespace inspan {
namespace {

struct OpenCalls {
  std::mutex mutex;
  std::multiset<double> starts;
};

}  // namespace

DriverCall::DriverCall() {
  auto& calls = per_process<OpenCalls>();
  const std::scoped_lock lock(calls.mutex);
  start_ = calls.starts.insert(steady_seconds());
}

DriverCall::~DriverCall() {
  auto& calls = per_process<OpenCalls>();
  const std::scoped_lock lock(calls.mutex);
  calls.starts.erase(start_);
}

double DriverCall::longest_seconds() {
  auto& calls = per_process<OpenCalls>();
  const std::scoped_lock lock(calls.mutex);
  return calls.starts.empty() ? 0 : steady_seconds() - *calls.starts.begin();
}

}  // namespace inspan
