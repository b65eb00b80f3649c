#include "ops/kernel/kernel_device.h"

#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::chrono::milliseconds kWaitForToken(2);

bool knows(const DeviceInfo& device, std::string_view language) {
  return device.id != "cpu" && (language == "portable" || device.id.starts_with(language));
}

}  // namespace

KernelDevice take_kernel_device(const KernelDefinition& kernel, std::size_t bytes,
                                const std::vector<DeviceInfo>& devices, Sharing& sharing,
                                Job& job) {
  const RunOptions& options = job.options();
  if (!options.split.empty())
    fail(ErrorCode::invalid_argument, "a kernel runs on one device, so it takes no split");
  const std::string ids = lower_case(trim(options.devices));
  const std::vector<std::string_view> named = split(ids, ',');
  const auto is_named = [&](std::string_view id) { return std::ranges::count(named, id) > 0; };
  for (const std::string_view id : named) {
    if (ids != "auto" && std::ranges::count(devices, id, &DeviceInfo::id) == 0) {
      fail(ErrorCode::unknown_device, "there is no device {}", quote(id));
    }
  }

  std::vector<std::pair<const DeviceInfo*, Policy>> shared;
  const DeviceInfo* own_cpu = nullptr;
  for (const DeviceInfo& device : devices) {
    if (!knows(device, kernel.language)) continue;
    const Policy policy = sharing.config().policy_for(options, device);
    const bool is_allowed = policy.kind != Policy::Kind::cpu_only && policy.tokens > 0;
    if (is_allowed && (is_named(device.id) || (ids == "auto" && device.kind != "cpu"))) {
      shared.emplace_back(&device, policy);
    } else if (own_cpu == nullptr && device.kind == "cpu" &&
               (ids == "auto" || is_named("cpu") || is_named(device.id))) {
      own_cpu = &device;
    }
  }
  if (shared.empty() && own_cpu == nullptr) {
    fail(ErrorCode::unknown_device,
         "the kernel {} needs {} device, and devices {} with the policy allow none{}", kernel.name,
         kernel.language == "cuda"
             ? "a CUDA"
             : (kernel.language == "opencl" ? "an OpenCL" : "a CUDA or OpenCL"),
         quote(ids),
         kernel.language == "cuda" ? "" : "; pocl-opencl-icd makes the CPU an OpenCL device");
  }

  while (true) {
    for (const auto& [device, policy] : shared) {
      // With nowhere else to go, it must not wait for a rank or a count that may never change.
      const bool is_demanded = own_cpu == nullptr;
      Token token = sharing.gate_for(*device).take(
          policy,
          {.operation = "kernel",  // Other users can read this, so it has no name.
           .task = "run",
           .bytes = std::min(bytes, device->memory_bytes / 2),
           .rank = is_demanded ? 1 : sharing.config().rank_of(options, kernel.name, "run"),
           .is_demanded = is_demanded || policy.kind == Policy::Kind::adaptive});
      if (token) return {device->id, std::move(token)};
    }
    if (own_cpu != nullptr) return {own_cpu->id};
    std::this_thread::sleep_for(kWaitForToken);
    job.checkpoint();
  }
}

}  // namespace inspan
