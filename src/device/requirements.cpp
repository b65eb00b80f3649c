#include "device/requirements.h"

#include <filesystem>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "device/cuda/cuda_api.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda/toolkit.h"
#include "device/opencl/opencl_api.h"

namespace inspan {
namespace {

// PCI's numbers for the vendors.
constexpr std::string_view kNvidia = "0x10de";
constexpr std::string_view kAmd = "0x1002";
constexpr std::string_view kIntel = "0x8086";

bool has_card_of(std::string_view vendor) {
  std::error_code ignored;
  for (const auto& slot : std::filesystem::directory_iterator("/sys/bus/pci/devices", ignored)) {
    const bool is_display = try_read_file(slot.path() / "class").value_or("").starts_with("0x03");
    if (is_display && try_read_file(slot.path() / "vendor").value_or("").starts_with(vendor))
      return true;
  }
  return false;
}

/// Zero if there is no driver.
int cuda_driver_major() {
  try {
    int version = 0;
    cuda::Api().cuDriverGetVersion(&version);
    return version / 1000;
  } catch (const Error&) {
    return 0;
  }
}

/// The library's own row reports a variable that names a wrong file.
bool can_open(const cuda::ToolkitLibrary& library, int major) {
  try {
    return library.open(major).has_value();
  } catch (const Error&) {
    return false;
  }
}

std::string cuda_remedy() {
  if (!has_card_of(kNvidia)) return "none is needed, as no card of NVIDIA's is on the PCI bus";
  const Distribution system = Distribution::own();
  return fmt::format("{}; a container also needs --gpus all",
                     system.is_like("ubuntu") ? as_root("ubuntu-drivers install")
                     : system.is_like("debian")
                         ? as_root("apt-get install nvidia-driver, from non-free")
                         : "install NVIDIA's driver");
}

std::string opencl_remedy() {
  const bool is_amd = has_card_of(kAmd);
  if (!is_amd && !has_card_of(kIntel))
    return "no card of AMD's or Intel's is on the PCI bus; to run kernels on the CPU, install PoCL";
  std::string remedy = is_amd ? "install ROCm's OpenCL runtime, or Mesa's (mesa-opencl-icd)"
                              : "install Intel's compute runtime (intel-opencl-icd)";
  try {
    const opencl::Api loader;
    // Conda's loader sees the system's drivers only with that package.
    if (conda_prefixes().empty()) return remedy;
  } catch (const Error&) {
    remedy += " and the loader";
  }
  return fmt::format("{}: {}", remedy, install_command(Package::opencl_loader));
}

}  // namespace

std::vector<Requirement> toolkit_requirements() {
  const int driver = cuda_driver_major();
  const int major = driver > 0 ? driver : cuda::kNewestToolkit;
  // With no driver to say which toolkit, it is that of an NVRTC that is there, or the newest.
  const bool is_old = driver == 0 && can_open(cuda::kCompiler, cuda::kOldestToolkit);
  std::vector<Requirement> requirements;
  for (const auto& library : {cuda::kCompiler, cuda::kBlas, cuda::kFourier, cuda::kSolver}) {
    const auto probe = [library, driver, major, is_old] {
      const bool is_compiler = std::string_view(library.name) == cuda::kCompiler.name;
      if (const auto found = library.open(major))
        return is_compiler ? cuda::Nvrtc(major).describe() : "in " + found->folder().native();
      const char* effect = is_compiler ? "CUDA cannot do without" : "our own kernels serve instead";
      fail_for_lack(ErrorCode::device_failure, driver > 0 ? effect : "only for CUDA",
                    library.remedy(is_old ? cuda::kOldestToolkit : major));
    };
    requirements.push_back({library.name, probe});
  }
  return requirements;
}

std::string driver_remedy(std::string_view driver) {
  return driver == "cuda" ? cuda_remedy() : opencl_remedy();
}

}  // namespace inspan
