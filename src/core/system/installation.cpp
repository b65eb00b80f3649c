#include "core/system/installation.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <iterator>
#include <mutex>

#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

struct AddedFolders {
  std::mutex mutex;
  std::vector<fs::path> folders;
};

AddedFolders& added_folders() {
  static AddedFolders added;
  return added;
}

/// The program or the library that holds this code.
fs::path own_file() {
  Dl_info symbol{};
  void* holder = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &symbol, &holder, RTLD_DL_LINKMAP);
  const char* name = static_cast<link_map*>(holder)->l_name;  // Empty for the program.
  std::error_code ignored;
  return fs::canonical(*name != '\0' ? name : "/proc/self/exe", ignored);
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path own_conda_prefix() {
  // PREFIX/lib/python3.N/site-packages/inspan/FILE, or PREFIX/bin/FILE.
  static const fs::path prefix = [] {
    fs::path folder = own_file();
    for (int up = package_folder().empty() ? 2 : 5; up > 0; --up) folder = folder.parent_path();
    return is_there(folder / "conda-meta") ? folder : fs::path();
  }();
  return prefix;
}

/// One name for each major version, the newest first.
std::vector<std::string> libraries_in(const fs::path& folder, std::string_view stem, int newest,
                                      int oldest) {
  std::vector<std::string> names;
  for (int major = newest; major >= oldest; --major)
    names.push_back(folder / fmt::format("lib{}.so.{}", stem, major));
  if (folder.extension() != ".libs") return names;
  // In a wheel it is libSTEM-HASH.so.MAJOR.MINOR.PATCH.
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    const std::string name = file.path().filename().native() + ".";
    if (!name.starts_with(fmt::format("lib{}-", stem))) continue;
    for (int major = newest; major >= oldest; --major) {
      if (name.find(fmt::format(".so.{}.", major)) != std::string::npos)
        names[static_cast<std::size_t>(newest - major)] = file.path();
    }
  }
  return names;
}

}  // namespace

const fs::path& package_folder() {
  static const fs::path folder = [] {
    const fs::path own = own_file().parent_path();
    return is_there(own / "py.typed") ? own : fs::path();
  }();
  return folder;
}

void add_site_folder(const fs::path& folder) {
  std::error_code error;
  fs::path absolute = fs::absolute(folder, error);
  const std::scoped_lock lock(added_folders().mutex);
  if (!error) added_folders().folders.push_back(std::move(absolute));
}

std::vector<fs::path> site_folders() {
  std::unique_lock lock(added_folders().mutex);
  std::vector<fs::path> folders = added_folders().folders;
  lock.unlock();
  const auto add = [&](const fs::path& folder) {
    if (folder.is_absolute() && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  };
  const std::string python_path = environment("PYTHONPATH").value_or("");
  std::ranges::for_each(split(python_path, ':'), add);
  add(package_folder().parent_path());
  return folders;
}

std::vector<fs::path> conda_prefixes() {
  std::vector<fs::path> prefixes;
  if (!own_conda_prefix().empty()) prefixes.push_back(own_conda_prefix());
  if (const auto active = environment("CONDA_PREFIX"); active && *active != own_conda_prefix())
    prefixes.emplace_back(*active);
  return prefixes;
}

fs::path private_library_folder() {
  fs::path own = own_file().parent_path();
  if (own.parent_path().filename() == "lib") own = own.parent_path();  // From lib/ARCHITECTURE.
  const bool has_prefix =
      own.filename() == "bin" || own.filename() == "lib" || own.filename() == "lib64";
  return has_prefix ? own.parent_path() / "lib/inspan" : fs::path();
}

std::vector<fs::path> library_folders(std::string_view carrier) {
  std::vector<fs::path> folders;
  for (const fs::path& prefix : conda_prefixes()) folders.push_back(prefix / "lib");
  folders.emplace(folders.begin() + (own_conda_prefix().empty() ? 0 : 1));
  if (carrier.empty()) return folders;
  for (const fs::path& site : site_folders()) {
    if (fs::path libraries = site / fmt::format("{}.libs", carrier); is_there(libraries))
      folders.push_back(std::move(libraries));
  }
  return folders;
}

std::string library_in(const fs::path& folder, std::string_view stem, int major) {
  return libraries_in(folder, stem, major, major).front();
}

std::vector<std::string> library_names(std::string_view stem, int newest, int oldest,
                                       std::string_view carrier) {
  std::vector<std::string> names;
  for (const fs::path& folder : library_folders(carrier))
    std::ranges::move(libraries_in(folder, stem, newest, oldest), std::back_inserter(names));
  return names;
}

}  // namespace inspan
