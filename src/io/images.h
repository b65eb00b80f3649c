#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/job.h"
#include "inspan/array.h"

namespace inspan {

/// Tells the format by the contents. Errors begin with `name`.
Array load_image(std::string_view contents, std::string_view name, Job& job);
Array load_image_file(const std::filesystem::path& file, Job& job);

/// In lower case, with the dot.
std::string extension_of(const std::filesystem::path& file);

bool is_image_extension(std::string_view extension);
/// Throws unless encode_image knows the extension.
void require_image_extension(const std::filesystem::path& file);
/// As write_image describes.
std::string encode_image(const Array& image, std::string_view extension);

}  // namespace inspan
