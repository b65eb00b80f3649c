#include "schema/selftest.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "core/text.h"
#include "schedule/engine.h"
#include "schedule/placement/device_choice.h"
#include "schema/call.h"

namespace inspan {
namespace {

constexpr int kRuns = 3;  // The first is cold.

struct Target {
  std::string label;
  std::string device;
  SimdTarget simd;
};

std::vector<Target> targets_for(const SelftestOptions& options) {
  const Job job({.devices = options.devices}, {.engine = options.engine});
  std::vector<std::string> ids;
  for (const DeviceSlot* slot : choose_devices(job).named) ids.push_back(id_of(slot));
  if (ids.empty()) {
    for (const DeviceInfo& device : Engine::of(job).list().devices) ids.push_back(device.id);
    if (ids.size() == 1) {
      fail(ErrorCode::unknown_device,
           "there is no device to check but the CPU, for which give --devices cpu: {}",
           Engine::of(job).why_no_device());
    }
  }
  std::vector<Target> targets;
  for (const std::string& id : ids) {
    if (id != "cpu") {
      targets.push_back({id, id, job.simd()});
      continue;
    }
    for (const SimdTarget simd : supported_simd_targets()) {
      targets.push_back({fmt::format("cpu/{}", name_of(simd)), id, simd});
    }
  }
  return targets;
}

std::string what_is_missing(const Sample& sample) {
  try {
    if (sample.require != nullptr) sample.require();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// Throws if the target gives another result, or leaves to the CPU any work that it is able to do.
/// Nothing if the work needs float64, and it has none.
std::optional<double> time_on(const Target& target, const Operation& operation,
                              const Sample& sample, const Values& expected,
                              const SelftestOptions& options) {
  double best = 0;
  for (int run = 0; run < kRuns; ++run) {
    Job job({.devices = target.device, .policy = "gpu-always", .threads = options.threads},
            {target.simd, options.engine});
    Values outputs = operation.run(sample.arguments, job);
    convert_to_arrays(operation, outputs, job);
    const Result result = job.result();
    if (result.run.devices.size() > 1) {
      if (result.warnings == std::vector{why_not_on(Engine::of(job).find(target.device))})
        return std::nullopt;
      fail(ErrorCode::device_failure, "{}", join(result.warnings, "; "));
    }
    if (const auto name = first_difference(sample, outputs, expected)) {
      fail(ErrorCode::device_failure, "the result differs from the CPU's, in {}", *name);
    }
    best = run == 0 ? result.run.seconds : std::min(best, result.run.seconds);
  }
  return best;
}

}  // namespace

void selftest(const std::vector<const Operation*>& operations, const SelftestOptions& options,
              const std::function<void(const SelftestRow&)>& report) {
  const std::vector<Target> targets = targets_for(options);
  const Target tuned{"cpu", "cpu", default_simd_target()};
  for (const Operation* operation : operations) {
    for (const Sample& sample : operation->samples()) {
      if (options.small_samples_only && !sample.is_small) continue;
      if (const std::string missing = what_is_missing(sample); !missing.empty()) {
        report({"cpu", operation->name, sample.name, 0, 0, {}, missing});
        continue;
      }
      Job plain({.devices = "cpu", .threads = options.threads},
                {SimdTarget::baseline, options.engine});
      Values expected = operation->run(sample.arguments, plain);
      convert_to_arrays(*operation, expected, plain);
      double cpu_seconds = 0;
      for (const Target& target : targets) {
        if (sample.is_cpu_only && target.device != "cpu") continue;
        SelftestRow row{target.label, operation->name, sample.name, 0, 0, {}};
        try {
          const std::optional<double> seconds =
              time_on(target, *operation, sample, expected, options);
          if (!seconds) row.skipped = "the device has no float64";
          row.seconds = seconds.value_or(0);
          if (cpu_seconds == 0)
            cpu_seconds = time_on(tuned, *operation, sample, expected, options).value_or(0);
          row.cpu_seconds = cpu_seconds;
        } catch (const Error& error) {
          row.failure = error.what();
        }
        report(row);
      }
    }
  }
}

}  // namespace inspan
