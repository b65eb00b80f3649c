#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/shared_library.h"

// Finds the libraries of NVIDIA's toolkit, which the driver does not bring.

namespace inspan::cuda {

constexpr int kOldestToolkit = 12;

/// One more place to look, such as where pip has put one.
void add_toolkit_folder(std::string folder);
/// The places besides the loader's path.
std::vector<std::string> toolkit_folders();

/// The file that `variable` names, which must load unless it is "none". Otherwise the newest
/// "lib`stem`.so" that the driver can run, whose own version is `lag` below its toolkit's.
std::optional<SharedLibrary> open_toolkit_library(const char* variable, std::string_view stem,
                                                  int driver_major, int lag = 0);

}  // namespace inspan::cuda
