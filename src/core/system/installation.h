#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Where this copy of inspan lies, and so where the libraries installed with it do.

namespace inspan {

/// The folder of the Python package, if pip installed this copy. Otherwise empty.
const std::filesystem::path& package_folder();

/// Adds an entry of Python's sys.path to site_folders.
void add_site_folder(const std::filesystem::path& folder);
/// Where other Python packages are: those that were added, PYTHONPATH, and this package's own.
std::vector<std::filesystem::path> site_folders();

/// The conda environments that this copy lies in or that is active, in that order.
std::vector<std::filesystem::path> conda_prefixes();

/// Where ./run and the Debian package put the libraries that a system lacks: lib/inspan, beside
/// this copy's bin/. Empty if there is none.
std::filesystem::path private_library_folder();

/// Where a library may be, the best first: this copy's conda environment, the loader's own path
/// (an empty path), the active environment, and the libraries of the Python package `carrier`.
std::vector<std::filesystem::path> library_folders(std::string_view carrier = {});

/// What to open for "lib`stem`.so.`major`" in one of those. It may not exist.
std::string library_in(const std::filesystem::path& folder, std::string_view stem, int major);

/// The same in all of them, for each major version from `newest` down to `oldest`.
std::vector<std::string> library_names(std::string_view stem, int newest, int oldest,
                                       std::string_view carrier = {});

}  // namespace inspan
