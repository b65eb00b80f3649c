#include "device/drivers.h"

#include <unistd.h>

#include <atomic>

#include "core/fail.h"
#include "core/text.h"
#include "device/cuda/cuda_device.h"
#include "device/cuda/nvrtc.h"
#include "device/driver_call.h"
#include "device/opencl/opencl_device.h"

namespace inspan {
namespace {

/// A driver's threads and handles do not survive a fork: in the child, calls fail or hang.
template <DriverDevices (*Open)()>
DriverDevices open_unless_forked() {
  static std::atomic<pid_t> opened_by{0};
  const pid_t before = opened_by.load();
  if (before != 0 && before != getpid()) {
    fail(ErrorCode::device_failure,
         "this process was forked after the driver was opened; start workers with exec "
         "(in Python, multiprocessing's 'spawn')");
  }
  opened_by = getpid();
  const DriverCall watched;
  return Open();
}

}  // namespace

DriverDevices open_each(std::string_view driver, std::size_t count,
                        const std::function<std::unique_ptr<Device>(std::size_t)>& open) {
  DriverDevices found;
  std::vector<std::string> problems;
  for (std::size_t index = 0; index < count; ++index) {
    try {
      found.devices.push_back(open(index));
    } catch (const Error& error) {
      problems.push_back(fmt::format("{}:{} is left out: {}", driver, index, error.what()));
    }
  }
  found.problem = join(problems, "; ");
  return found;
}

std::vector<Driver> system_drivers() {
  return {{"cuda", open_unless_forked<cuda::open_devices>},
          {"opencl", open_unless_forked<opencl::open_devices>}};
}

void add_compiler_folder(std::string folder) {
  cuda::Nvrtc::add_search_folder(std::move(folder));
}

}  // namespace inspan
