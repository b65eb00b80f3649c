#include "core/system/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
  std::vector<std::string> causes;
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      name_ = name;
      return;
    }
    const std::string cause = dlerror();
    const bool absent = cause.starts_with(name + ": cannot open shared object file: No such");
    causes.push_back(absent ? name + " is not installed" : cause);
  }
  fail(ErrorCode::device_failure, "{}", join(causes, "; "));
}

std::filesystem::path SharedLibrary::folder() const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return {};
  return std::filesystem::path(map->l_name).parent_path();
}

void* SharedLibrary::find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) {
    fail(ErrorCode::device_failure, "{} is too old: it lacks {}", name_, symbol);
  }
  return address;
}

}  // namespace inspan
