#include "service/workers/sandbox.h"

#include <link.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/files/files.h"
#include "core/numbers.h"
#include "core/system/cpu.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "device/drivers.h"
#include "neural/onnx_runtime.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

// Where no path of the host that is shown will lie.
constexpr const char* kProgram = "/.sandbox/inspan";
constexpr const char* kPrivateLibraries = "/.sandbox/lib";
constexpr std::size_t kScratchBytes = 256 * kMebibyte;

// clang-format off
/// PoCL needs ld and the CPU's topology.
constexpr const char* kShown[] = {
    "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib",
    "/usr/share/pocl", "/etc/ld.so.cache", "/etc/alternatives", "/etc/OpenCL", "/sys/devices/system"};
constexpr const char* kShownWithGpu[] = {
    "/usr/share/libdrm", "/opt/rocm", "/sys/devices", "/sys/bus/pci", "/sys/class/drm",
    "/sys/class/kfd", "/sys/dev", "/sys/module"};
// clang-format on

/// Each with whether it names a file or folder that the driver reads.
constexpr std::pair<const char*, bool> kPassedOn[] = {
    {"OCL_ICD_VENDORS", true},       {"INSPAN_OPENCL_LIBRARY", true},
    {"INSPAN_CUDA_LIBRARY", true},   {"POCL_DEVICES", false},
    {"CUDA_VISIBLE_DEVICES", false}, {"CUDA_DEVICE_ORDER", false},
    {"INSPAN_NVRTC_LIBRARY", true},  {"CUDA_HOME", false}};

/// False if there is none.
bool add_gpus(std::vector<std::string>& words) {
  const std::size_t before = words.size();
  std::error_code ignored;
  for (const fs::directory_entry& node : fs::directory_iterator("/dev", ignored)) {
    const std::string name = node.path().filename();
    if (name.starts_with("nvidia") || name == "dri" || name == "kfd") {
      words.insert(words.end(), {"--dev-bind", node.path(), node.path()});
    }
  }
  return words.size() > before;
}

/// By name: those of this process that are not the system's, as from a wheel or conda, NVIDIA's
/// driver, NVRTC and ONNX Runtime.
std::map<fs::path, fs::path> private_libraries() {
  std::vector<fs::path> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
        static_cast<std::vector<fs::path>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &files);
  std::vector<std::string> folders = driver_folders();
  if (const auto named = environment("INSPAN_NVRTC_LIBRARY"))
    folders.insert(folders.begin(), fs::path(*named).parent_path());
  std::error_code ignored;
  for (const std::string& folder : folders) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
      const std::string name = file.path().filename();
      if (name.starts_with("libnvrtc") || name.starts_with("libcuda.") ||
          name.starts_with("libnvidia-"))
        files.push_back(file);
    }
  }
  std::map<fs::path, fs::path> by_name;
  for (const fs::path& file : files) {
    if (file.is_absolute() && !file.native().starts_with("/lib"))
      by_name.emplace(file.filename(), file);
  }
  for (const fs::path file : onnx_runtime_files()) {
    if (!file.is_absolute() || !by_name.emplace("libonnxruntime.so.1", file).second) continue;
    for (const char* provider :
         {"libonnxruntime_providers_shared.so", "libonnxruntime_providers_cuda.so"})
      by_name.emplace(provider, file.parent_path() / provider);
  }
  return by_name;
}

std::string bubblewrap() {
  if (auto chosen = environment("INSPAN_BWRAP")) return *std::move(chosen);
  for (const fs::path& prefix : conda_prefixes()) {
    if (std::error_code ignored; fs::exists(prefix / "bin/bwrap", ignored))
      return prefix / "bin/bwrap";
  }
  return "bwrap";
}

}  // namespace

std::string sandbox_remedy(std::string_view complaint) {
  // Any other is that it cannot be started, or does not know an option.
  if (!complaint.starts_with("bwrap: ") || complaint.starts_with("bwrap: Unknown option"))
    return remedy_for(Package::bubblewrap);
  if (try_read_file("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1\n")
    return "AppArmor needs a profile that lets bwrap use namespaces; docs/operating.md has one";
  return "allow user namespaces: sysctl user.max_user_namespaces, or the container's seccomp "
         "profile";
}

Process::Command sandboxed(const std::vector<std::string>& arguments) {
  Process::Command command{
      .program = bubblewrap(),
      .words = {"bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--uid", "65534",
                "--gid", "65534", "--cap-drop", "ALL", "--die-with-parent", "--new-session",
                "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"},
      .error_output = -1};
  std::vector<std::string>& words = command.words;
  std::vector<std::string>& variables = command.environment.emplace();
  variables = {"PATH=/usr/bin:/bin", "HOME=/tmp"};
  for (const char* scratch : {"/tmp", "/dev/shm"}) {
    words.insert(words.end(), {"--size", std::to_string(kScratchBytes), "--tmpfs", scratch});
  }
  const auto show = [&](const fs::path& path) {
    if (path.is_absolute()) words.insert(words.end(), {"--ro-bind-try", path, path});
  };
  for (const char* path : kShown) show(path);
  // Links into /usr stay links: PoCL finds its headers at ../../share from where it was loaded.
  for (const char* path : {"/bin", "/lib", "/lib64"}) {
    std::error_code is_folder;
    const fs::path target = fs::read_symlink(path, is_folder);
    if (is_folder) {
      show(path);
    } else {
      words.insert(words.end(), {"--symlink", target, path});
    }
  }
  show(environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  for (const auto& [name, is_path] : kPassedOn) {
    const std::optional<std::string> value = environment(name);
    if (value) variables.push_back(std::string(name) + "=" + *value);
    if (value && is_path) show(*value);
  }
  if (add_gpus(words)) std::ranges::for_each(kShownWithGpu, show);
  // In one folder, so that nothing else of an environment is shown, not even its path.
  for (const auto& [name, file] : private_libraries())
    words.insert(words.end(), {"--ro-bind-try", file, kPrivateLibraries / name});
  variables.push_back(std::string("LD_LIBRARY_PATH=") + kPrivateLibraries);
  std::error_code ignored;
  words.insert(words.end(),
               {"--ro-bind", fs::read_symlink("/proc/self/exe", ignored), kProgram, "--remount-ro",
                "/dev", "--remount-ro", "/", "--chdir", "/tmp", kProgram});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return command;
}

void limit_sandboxed_process() {
  const auto limit = [](auto resource, rlim_t most) {
    const rlimit both{most, most};
    setrlimit(resource, &both);
  };
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_FSIZE, kScratchBytes);
  limit(RLIMIT_NOFILE, 256);
  limit(RLIMIT_NPROC, 512 + 4 * static_cast<rlim_t>(usable_cores()));
}

}  // namespace inspan
