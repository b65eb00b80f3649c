#include "image/formats/image_folder.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"

namespace inspan {
namespace {

constexpr std::array<std::string_view, 7> kOnlyRead = {".heic", ".heif", ".hif", ".avif",
                                                       ".jfif", ".npy",  ".pbm"};
constexpr std::array<std::string_view, 2> kNotRead = {".gif", ".jxl"};

/// The name in lower case, with each number made 24 digits long.
std::string sort_key(const std::string& name) {
  constexpr std::size_t kDigits = 24;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) key.append(kDigits - std::min(digits, kDigits), '0');
    key.append(name, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return lower_case(key);
}

}  // namespace

ImageFolder::ImageFolder(const std::filesystem::path& folder, Job& job) {
  std::vector<std::pair<std::string, std::string>> sorted;
  std::size_t others = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    job.checkpoint();
    const std::string name = entry->path().filename();
    const std::string extension = extension_of(name);
    if (name.starts_with('.')) continue;
    std::error_code ignored;
    const bool is_file = !entry->is_directory(ignored);
    if (is_file &&
        (is_image_extension(extension) || std::ranges::count(kOnlyRead, extension) > 0)) {
      sorted.emplace_back(sort_key(name), name);
    } else {
      ++(is_file && std::ranges::count(kNotRead, extension) > 0 ? others : passed_over);
    }
  }
  if (error) fail(ErrorCode::bad_input, "{}", lower_case(error.message()));
  if (sorted.empty())
    fail(ErrorCode::bad_input, "the folder holds no {} image; name films one by one, as FOLDER/*",
         kImageFormats);
  has_others = others > 0;
  if (has_others) {
    job.warn(fmt::format("{} images in {} are of formats that cannot be read, and are left out",
                         others, quote(folder.native())));
  }
  std::ranges::sort(sorted);
  for (auto& [key, name] : sorted) names.push_back(std::move(name));
}

}  // namespace inspan
