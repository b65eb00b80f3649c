#include "device/cuda/toolkit.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "core/text.h"
#include "inspan/error.h"

namespace inspan::cuda {
namespace {

std::mutex folders_mutex;

std::vector<std::string>& extra_folders() {
  static std::vector<std::string> folders;
  return folders;
}

/// Where pip puts them, if this program is the command of a virtual environment.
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

}  // namespace

void add_toolkit_folder(std::string folder) {
  const std::scoped_lock lock(folders_mutex);
  extra_folders().push_back(std::move(folder));
}

std::vector<std::string> toolkit_folders() {
  std::unique_lock lock(folders_mutex);
  std::vector<std::string> folders = extra_folders();
  lock.unlock();
  add_environment_folders(folders);
  folders.push_back(environment("CUDA_HOME").value_or("/usr/local/cuda") + "/lib64");
  return folders;
}

std::optional<SharedLibrary> open_toolkit_library(const char* variable, std::string_view stem,
                                                  int driver_major, int lag) {
  if (const auto named = environment(variable))
    return *named == "none" ? std::nullopt : std::optional(SharedLibrary({*named}));
  const std::vector<std::string> folders = toolkit_folders();
  std::vector<std::string> names;
  for (int major = driver_major; major >= kOldestToolkit; --major) {
    const std::string name = fmt::format("lib{}.so.{}", stem, major - lag);
    names.push_back(name);
    for (const std::string& folder : folders) names.push_back(fmt::format("{}/{}", folder, name));
  }
  try {
    return SharedLibrary(names);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace inspan::cuda
