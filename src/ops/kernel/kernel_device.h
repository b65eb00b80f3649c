#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/job.h"
#include "inspan/devices.h"
#include "inspan/kernel.h"
#include "schedule/tokens/sharing.h"

namespace inspan {

struct KernelDevice {
  std::string id;
  Token token{};  ///< Empty for a device that is the CPU.
};

/// A user's kernel has no body for the CPU and is not split. This takes the first of the job's
/// devices that knows the language and has a token; then, unless devices are named, an OpenCL
/// device that is the CPU; and else waits for a token. Throws unknown_device if none can come.
KernelDevice take_kernel_device(const KernelDefinition& kernel, std::size_t bytes,
                                const std::vector<DeviceInfo>& devices, Sharing& sharing, Job& job);

}  // namespace inspan
