// Finds and describes the OpenCL devices.

#include <algorithm>
#include <array>
#include <csignal>

#include "core/fail.h"
#include "core/text.h"
#include "device/opencl/opencl_api.h"
#include "device/opencl/opencl_device.h"

namespace inspan::opencl {
namespace {

// From cl_nv_device_attribute_query, which Khronos's header leaves out.
constexpr cl_device_info kNvidiaPciBus = 0x4008;
constexpr cl_device_info kNvidiaPciSlot = 0x4009;
constexpr cl_device_info kNvidiaPciDomain = 0x400A;
constexpr cl_uint kNvidiaVendor = 0x10DE;

/// What CL_DEVICE_TOPOLOGY_AMD gives. It has no domain.
struct AmdTopology {
  cl_uint type;  // 1 for PCI Express.
  std::array<cl_uchar, 17> unused;
  cl_uchar bus;
  cl_uchar device;
  cl_uchar function;
};

/// PoCL takes over 15 signals when its devices are listed. That swallows the host program's own
/// handlers, and makes its integer divisions by zero yield garbage. It replaces the thread's signal
/// stack too.
class KeepSignalHandlers {
 public:
  KeepSignalHandlers() {
    sigaltstack(nullptr, &stack_);
    for (int signal = 1; signal < kSignals; ++signal) sigaction(signal, nullptr, handler(signal));
  }
  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  KeepSignalHandlers& operator=(const KeepSignalHandlers&) = delete;
  ~KeepSignalHandlers() {
    sigaltstack(&stack_, nullptr);
    for (int signal = 1; signal < kSignals; ++signal) {
      struct sigaction now{};
      if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != handler(signal)->sa_handler) {
        sigaction(signal, handler(signal), nullptr);
      }
    }
  }

 private:
  static constexpr int kSignals = 32;
  struct sigaction* handler(int signal) { return &before_[static_cast<std::size_t>(signal)]; }
  std::array<struct sigaction, kSignals> before_{};
  stack_t stack_{};
};

struct Found {
  cl_platform_id platform;
  cl_device_id device;
};

template <class Value>
Value query(const Api& api, cl_device_id device, cl_device_info which, Value otherwise = {}) {
  Value value{};
  const cl_int status = api.clGetDeviceInfo(device, which, sizeof value, &value, nullptr);
  return status == CL_SUCCESS ? value : otherwise;
}

std::string pci_address(const Api& api, cl_device_id device, std::string_view extensions) {
  cl_device_pci_bus_info_khr at{};
  if (extensions.find("cl_khr_pci_bus_info") != std::string_view::npos) {
    at = query<cl_device_pci_bus_info_khr>(api, device, CL_DEVICE_PCI_BUS_INFO_KHR);
  } else if (extensions.find("cl_nv_device_attribute_query") != std::string_view::npos) {
    at.pci_domain = query<cl_uint>(api, device, kNvidiaPciDomain);
    at.pci_bus = query<cl_uint>(api, device, kNvidiaPciBus);
    at.pci_device = query<cl_uint>(api, device, kNvidiaPciSlot) >> 3;  // Below it, the function.
  } else if (extensions.find("cl_amd_device_attribute_query") != std::string_view::npos) {
    const auto topology = query<AmdTopology>(api, device, CL_DEVICE_TOPOLOGY_AMD);
    if (topology.type != 1) return {};
    at.pci_bus = topology.bus;
    at.pci_device = topology.device;
  } else {
    return {};
  }
  return fmt::format("{:04x}:{:02x}:{:02x}", at.pci_domain, at.pci_bus, at.pci_device);
}

/// NVIDIA's slices share an address, and its drivers agree on their UUIDs. Two drivers of another
/// maker's card agree only on its address.
std::string uuid_of(const Api& api, cl_device_id device, std::string_view extensions,
                    bool has_address) {
  if (extensions.find("cl_khr_device_uuid") == std::string_view::npos) return {};
  if (has_address && query<cl_uint>(api, device, CL_DEVICE_VENDOR_ID) != kNvidiaVendor) return {};
  using Uuid = std::array<unsigned char, CL_UUID_SIZE_KHR>;
  const auto uuid = query<Uuid>(api, device, CL_DEVICE_UUID_KHR);
  return uuid == Uuid() ? "" : uuid_text(uuid);
}

std::unique_ptr<Device> open_device(const std::shared_ptr<const Api>& api, const Found& found,
                                    std::size_t index) {
  const auto text = [&](cl_device_info which) {
    return std::string(trim(query_text(api->clGetDeviceInfo, found.device, which)));
  };
  const std::string version = text(CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    fail(ErrorCode::device_failure, "it offers {}, and 1.2 is needed", version);
  }
  if (query<cl_bool>(*api, found.device, CL_DEVICE_AVAILABLE) == CL_FALSE ||
      query<cl_bool>(*api, found.device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    fail(ErrorCode::device_failure, "it is not available, or has no compiler");
  }

  Device::Description description;
  DeviceInfo& info = description.info;
  const auto type = query<cl_device_type>(*api, found.device, CL_DEVICE_TYPE);
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  const char* other_kind = (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "accelerator";
  const std::string extensions = text(CL_DEVICE_EXTENSIONS);
  info.id = fmt::format("opencl:{}", index);
  info.kind = is_cpu ? "cpu" : other_kind;
  info.name = text(CL_DEVICE_NAME);
  info.driver = fmt::format(
      "{} {}",
      query_text(api->clGetPlatformInfo, found.platform, cl_platform_info{CL_PLATFORM_NAME}),
      text(CL_DRIVER_VERSION));
  info.pci_address = pci_address(*api, found.device, extensions);
  info.uuid = is_cpu ? "" : uuid_of(*api, found.device, extensions, !info.pci_address.empty());
  info.memory_bytes = query<cl_ulong>(*api, found.device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.compute_units =
      static_cast<int>(query<cl_uint>(*api, found.device, CL_DEVICE_MAX_COMPUTE_UNITS));
  info.float64 = extensions.find("cl_khr_fp64") != std::string::npos;
  description.max_buffer_bytes = query<cl_ulong>(*api, found.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  // OpenCL does not tell. A GPU's unit holds at least its largest group, and a core one of ours.
  description.resident_threads =
      static_cast<std::size_t>(info.compute_units) *
      (is_cpu ? 256 : query<std::size_t>(*api, found.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, 256));
  description.shares_host_memory =
      query<cl_bool>(*api, found.device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;

  // Without this option, OpenCL lets division and square roots be a few units off.
  const auto floats = query<cl_device_fp_config>(*api, found.device, CL_DEVICE_SINGLE_FP_CONFIG);
  std::string options = "-cl-std=CL1.2 -w";
  if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  description.toolchain = fmt::format("{}; {}; {}; {}", info.name, info.driver, version, options);
  // PoCL 3.1 aborts if two of its devices run one kernel at once on grids of different sizes. With
  // different options, it takes them for two kernels.
  if (is_cpu) options += fmt::format(" -DINSPAN_DEVICE_{}", index);

  auto device = make_device(std::move(description), api, found.device, std::move(options));
  if (is_cpu) device->use_only_when_named("it is the CPU itself");
  return device;
}

}  // namespace

DriverDevices open_devices() {
  const KeepSignalHandlers kept;
  const auto api = std::make_shared<const Api>();
  cl_uint count = 0;
  const cl_int listed = api->clGetPlatformIDs(0, nullptr, &count);
  if (listed != CL_PLATFORM_NOT_FOUND_KHR) check(listed, "listing platforms");
  if (count == 0) return {{}, "no OpenCL platform is installed (see /etc/OpenCL/vendors)"};
  std::vector<cl_platform_id> platforms(count);
  check(api->clGetPlatformIDs(count, platforms.data(), nullptr), "listing platforms");

  std::vector<Found> found;
  std::vector<std::string> problems;
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, 256> devices{};
    const cl_int status =
        api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count);
    if (status != CL_SUCCESS) {
      problems.push_back(fmt::format(
          "the platform {} lists no device (status {})",
          quote(query_text(api->clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME})),
          status));
      continue;
    }
    for (std::size_t at = 0; at < std::min<std::size_t>(count, devices.size()); ++at) {
      found.push_back({platform, devices[at]});
    }
  }
  DriverDevices opened = open_each("opencl", found.size(), [&](std::size_t index) {
    return open_device(api, found[index], index);
  });
  if (!opened.problem.empty()) problems.push_back(opened.problem);
  opened.problem = join(problems, "; ");
  return opened;
}

}  // namespace inspan::opencl
