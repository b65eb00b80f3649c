#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "core/job.h"
#include "inspan/array.h"

namespace inspan {

constexpr std::size_t kLargestImageFile = 4096 * kMebibyte;

/// Puts the name before the cause of any error about the file.
Array read_named(std::string_view name, Job& job, const std::function<Array()>& read);
/// Whether a file that begins so is an image or a .npy file.
bool is_known_format(std::string_view head);
/// Throws unless a file that begins so is an image or a .npy file.
void require_known_format(std::string_view head);

/// Tells the format by the contents. Errors begin with `name`.
Array load_image(std::string_view contents, std::string_view name, Job& job);
Array load_image_file(const std::filesystem::path& file, Job& job);

bool is_image_extension(std::string_view extension);
/// Throws unless encode_image knows the extension.
void require_image_extension(const std::filesystem::path& file);
/// In as many bits as its type and the format have. The profile is left out unless it is for the
/// image's colours.
std::string encode_image(const Array& image, std::string_view extension,
                         std::string_view profile = {});

/// Loading notes the first image's ICC profile with the job, so that what is made of it looks the
/// same.
void note_colour_profile(std::string_view file, Job& job);
std::string noted_colour_profile(const Job& job);

}  // namespace inspan
