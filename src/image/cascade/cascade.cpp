#include "image/cascade/cascade.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/memory/lru_cache.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/per_process.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 64 * kMebibyte;

struct Alias {
  std::string_view name;
  std::string_view stem;
};

constexpr std::array kAliases = {
    Alias{"face", "haarcascade_frontalface_default"},
    Alias{"face_alt", "haarcascade_frontalface_alt"},
    Alias{"face_alt2", "haarcascade_frontalface_alt2"},
    Alias{"face_lbp", "lbpcascade_frontalface"},
    Alias{"profile", "haarcascade_profileface"},
    Alias{"eye", "haarcascade_eye"},
    Alias{"glasses", "haarcascade_eye_tree_eyeglasses"},
    Alias{"smile", "haarcascade_smile"},
    Alias{"body", "haarcascade_fullbody"},
    Alias{"cat", "haarcascade_frontalcatface"},
    Alias{"plate", "haarcascade_russian_plate_number"},
};

std::vector<fs::path> cascade_folders() {
  std::vector<fs::path> roots;
  if (!package_folder().empty()) roots.push_back(package_folder() / "cascades");
  for (const fs::path& prefix : conda_prefixes()) roots.push_back(prefix / "share/opencv4");
  roots.insert(roots.end(),
               {"/usr/local/share/opencv4", "/usr/share/opencv4", "/usr/share/opencv"});
  if (const auto chosen = environment("INSPAN_CASCADE_DIR")) roots = {*chosen};
  std::vector<fs::path> folders;
  for (const fs::path& root : roots) {
    folders.insert(folders.end(), {root, root / "haarcascades", root / "lbpcascades"});
  }
  return folders;
}

const Alias* find_alias(std::string_view name) {
  const auto* found = std::ranges::find(kAliases, replace_all(name, '-', '_'), &Alias::name);
  return found == kAliases.end() ? nullptr : found;
}

std::optional<fs::path> find_installed(std::string_view name) {
  if (name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) return std::nullopt;
  if (const Alias* alias = find_alias(name)) name = alias->stem;
  if (name.ends_with(".xml")) name.remove_suffix(4);
  for (const char* prefix : {"", "haarcascade_", "lbpcascade_"}) {
    for (const fs::path& folder : cascade_folders()) {
      fs::path file = folder / fmt::format("{}{}.xml", prefix, name);
      if (std::error_code ignored; fs::is_regular_file(file, ignored)) return file;
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_absent(const Alias& alias) {
  fail_for_lack(ErrorCode::not_found,
                fmt::format("the cascade {} needs {}.xml", quote(alias.name), alias.stem),
                Package::cascades);
}

/// Reading takes a hundredth of the time of parsing, and only the contents tell that it is the
/// same.
Cascade load_file(const fs::path& file) {
  const std::string name = "cascade " + quote(file.native());
  std::string xml;
  try {
    xml = read_file(file, kLargestFile);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
  auto& recent = per_process<LruCache<const Cascade, 8>>();
  if (const auto known = recent.find(xml)) return *known;
  Cascade cascade = parse_cascade(xml, name);
  recent.keep(xml, std::make_shared<const Cascade>(cascade));
  return cascade;
}

}  // namespace

Cascade parse_cascade(std::string_view xml, std::string_view name) {
  try {
    return Cascade::parse(xml);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

Cascade installed_cascade(std::string_view name) {
  if (const auto file = find_installed(name)) return load_file(*file);
  if (const Alias* alias = find_alias(name)) refuse_absent(*alias);
  std::vector<std::string> names(kAliases.size());
  std::ranges::transform(kAliases, names.begin(), &Alias::name);
  fail(ErrorCode::not_found,
       "there is no cascade {}; give an XML file, the name of one of opencv-data's, or one of: {}",
       quote(name), join(names, ", "));
}

std::string describe_cascades() {
  fs::path folder;
  for (const Alias& alias : kAliases) {
    const std::optional<fs::path> file = find_installed(alias.name);
    if (!file) refuse_absent(alias);
    folder = file->parent_path();
  }
  return fmt::format("all {} in {}", kAliases.size(), folder.native());
}

std::vector<std::string> short_cascade_names() {
  std::vector<std::string> names;
  names.reserve(kAliases.size());
  for (const Alias& alias : kAliases) names.emplace_back(alias.name);
  return names;
}

bool is_cascade_file(const std::string& name_or_file) {
  std::error_code ignored;
  return find_alias(name_or_file) == nullptr && (name_or_file.find('/') != std::string::npos ||
                                                 fs::is_regular_file(name_or_file, ignored));
}

Cascade Cascade::load(const std::string& name_or_file) {
  return is_cascade_file(name_or_file) ? load_file(name_or_file) : installed_cascade(name_or_file);
}

Cascade Cascade::parse(std::string_view xml) {
  if (xml.size() > kLargestFile) {
    fail(ErrorCode::too_large, "it is too large: the limit is {} MiB", kLargestFile / kMebibyte);
  }
  return Cascade(std::make_shared<const LoadedCascade>(read_cascade_xml(xml)));
}

Size Cascade::window() const {
  return loaded_->model.window;
}

}  // namespace inspan
