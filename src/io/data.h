#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ops/operation.h"

// The values of parameters for which Parameter::is_data holds.

namespace inspan {

Value data_of_file(const Parameter& parameter, const std::filesystem::path& file);
/// A file's contents, which must outlive the value.
Value data_of_bytes(const Parameter& parameter, std::string_view contents);
Value data_of_array(const Parameter& parameter, const Array& array);

}  // namespace inspan
