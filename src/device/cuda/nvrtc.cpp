#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <memory>
#include <mutex>

#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan::cuda {
namespace {

constexpr int kOldestMajor = 12;

std::mutex folders_mutex;

std::vector<std::string>& extra_folders() {
  static std::vector<std::string> folders;
  return folders;
}

/// Where pip puts NVRTC, if this program is the command of a virtual environment.
void add_environment_folders(std::vector<std::string>& folders) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  for (const fs::directory_entry& python : fs::directory_iterator(prefix / "lib", ignored)) {
    if (!python.path().filename().native().starts_with("python3")) continue;
    for (const auto& package :
         fs::directory_iterator(python.path() / "site-packages/nvidia", ignored)) {
      folders.push_back(package.path() / "lib");
    }
  }
}

SharedLibrary open_library(int driver_major) {
  if (const auto named = environment("INSPAN_NVRTC_LIBRARY")) return SharedLibrary({*named});
  const std::vector<std::string> folders = Nvrtc::search_folders();
  std::vector<std::string> names;
  for (int major = driver_major; major >= kOldestMajor; --major) {
    names.push_back(fmt::format("libnvrtc.so.{}", major));
    for (const std::string& folder : folders) {
      names.push_back(fmt::format("{}/libnvrtc.so.{}", folder, major));
    }
  }
  try {
    return SharedLibrary(names);
  } catch (const Error&) {
    fail(ErrorCode::device_failure,
         "NVRTC was not found for this CUDA {} driver: install the CUDA toolkit ({} or later) or "
         "PyPI's {}, or set INSPAN_NVRTC_LIBRARY",
         driver_major, kOldestMajor,
         driver_major > kOldestMajor ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvrtc-cu12");
  }
}

void check(int status, std::string_view doing) {
  if (status != 0) fail(ErrorCode::device_failure, "NVRTC error {} while {}", status, doing);
}

std::string fetch(_nvrtcProgram* program, int (*get_size)(_nvrtcProgram*, std::size_t*),
                  int (*get)(_nvrtcProgram*, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size), "sizing its output");
  std::string bytes(size, '\0');
  check(get(program, bytes.data()), "fetching its output");
  return bytes;
}

}  // namespace

void Nvrtc::add_search_folder(std::string folder) {
  const std::scoped_lock lock(folders_mutex);
  extra_folders().push_back(std::move(folder));
}

std::vector<std::string> Nvrtc::search_folders() {
  std::unique_lock lock(folders_mutex);
  std::vector<std::string> folders = extra_folders();
  lock.unlock();
  add_environment_folders(folders);
  folders.push_back(environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  return folders;
}

Nvrtc::Nvrtc(int driver_major) {
  const SharedLibrary library = open_library(driver_major);
#define INSPAN_BIND(name, ...) library.bind(name, #name);
  INSPAN_NVRTC_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  check(nvrtcVersion(&major_, &minor_), "asking its version");

  // NVRTC opens this by its bare name, which fails outside the loader's path unless it is loaded.
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_);
  const SharedLibrary loaded({library.folder() / builtins, builtins});

  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count), "counting its targets");
  architectures_.resize(static_cast<std::size_t>(count));
  check(nvrtcGetSupportedArchs(architectures_.data()), "listing its targets");
}

bool Nvrtc::knows(int architecture) const {
  return std::ranges::binary_search(architectures_, architecture);
}

std::vector<std::string> Nvrtc::options_for(int architecture) const {
  const auto newer = std::ranges::upper_bound(architectures_, architecture);
  if (newer == architectures_.begin()) {
    fail(ErrorCode::device_failure,
         "NVRTC {}.{} cannot compile for a card as old as sm_{}; point INSPAN_NVRTC_LIBRARY at "
         "an older release",
         major_, minor_, architecture);
  }
  return {
      fmt::format("--gpu-architecture={}_{}", knows(architecture) ? "sm" : "compute", newer[-1]),
      "--fmad=false"};
}

std::string Nvrtc::toolchain(int architecture) const {
  return fmt::format("NVRTC {}.{} {}", major_, minor_, join(options_for(architecture), " "));
}

std::string Nvrtc::compile(const KernelSource& source, int architecture) const {
  const std::vector<std::string> options = options_for(architecture);
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);

  _nvrtcProgram* program = nullptr;
  check(nvrtcCreateProgram(&program, with_prelude(source).c_str(), std::string(source.name).c_str(),
                           0, nullptr, nullptr),
        "creating a program");
  const std::unique_ptr<_nvrtcProgram*, int (*)(_nvrtcProgram**)> owner(&program,
                                                                        nvrtcDestroyProgram);
  if (nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()) != 0) {
    fail(ErrorCode::device_failure, "NVRTC could not compile {}: {}", source.name,
         trim(fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str()));
  }
  return knows(architecture) ? fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                             : fetch(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

}  // namespace inspan::cuda
