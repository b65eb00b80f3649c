#include "device/drivers.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>

#include "core/fail.h"
#include "core/system/per_process.h"
#include "core/text.h"
#include "device/cuda/cuda_device.h"
#include "device/cuda/toolkit.h"
#include "device/driver_call.h"
#include "device/opencl/opencl_device.h"

namespace inspan {
namespace {

std::atomic<pid_t> first_opener{0};

struct Openings {
  std::shared_timed_mutex mutex;
};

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
  pid_t none = 0;
  first_opener.compare_exchange_strong(none, getpid());
  const std::shared_lock opening(per_process<Openings>().mutex);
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

void stop_opening_drivers() {
  std::unique_lock(per_process<Openings>().mutex, std::chrono::seconds(5)).release();
}

std::optional<std::string> device_visibility() {
  if (first_opener != 0 && first_opener != getpid()) return std::nullopt;
  std::string text;
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
        "ZE_AFFINITY_MASK", "RUSTICL_ENABLE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
        "LD_LIBRARY_PATH", "CUDA_HOME", "INSPAN_CUDA_LIBRARY", "INSPAN_NVRTC_LIBRARY",
        "INSPAN_OPENCL_LIBRARY"}) {
    // Here an empty value is not an absent one.
    if (const char* value = std::getenv(name))
      text += fmt::format("{}={}\n", name, value);  // NOLINT(concurrency-mt-unsafe)
  }
  // Containers are given these or not, and each environment has its own NVRTC or none.
  for (const char* file : {"/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg"}) {
    if (access(file, F_OK) == 0) text += fmt::format("{}\n", file);
  }
  return text + join(cuda::toolkit_folders(), "\n");
}

std::vector<std::string> driver_folders() {
  std::vector<std::string> folders;
  const std::string loaders_path = environment("LD_LIBRARY_PATH").value_or("");
  for (const std::string_view folder : split(loaders_path, ':')) folders.emplace_back(folder);
  folders.emplace_back("/usr/local/nvidia/lib64");  // Where containers keep the driver.
  std::ranges::move(cuda::toolkit_folders(), std::back_inserter(folders));
  return folders;
}

}  // namespace inspan
