#pragma once

#include <filesystem>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// A .npy file, or a text with two whole numbers on each line and perhaps a heading. Errors begin
/// with `name`, or with the file's.
Array load_pair_table(std::string_view contents, std::string_view name);
Array load_pair_table_file(const std::filesystem::path& file);

}  // namespace inspan
