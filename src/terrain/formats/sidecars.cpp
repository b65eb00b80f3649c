#include "terrain/formats/sidecars.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> names_for(const fs::path& file, std::string_view ending) {
  const std::string own = extension_of(file);
  const bool is_appended = ending != ".wld" && ending != ".prj";
  std::vector<std::string> endings = {std::string(ending)};
  if (ending == ".wld" && own.size() > 2)
    endings = {{'.', own[1], own.back(), 'w'}, own + "w", ".wld"};
  std::vector<fs::path> names;
  for (const std::string& lower : endings) {
    std::string upper = lower;
    std::ranges::transform(lower, upper.begin(), [](unsigned char letter) {
      return static_cast<char>(std::toupper(letter));
    });
    for (const std::string& one : {lower, upper})
      names.push_back(is_appended ? fs::path(file) += one : fs::path(file).replace_extension(one));
  }
  return names;
}

}  // namespace

Sidecars raster_sidecars_of(const fs::path& file) {
  Sidecars found;
  for (const std::string_view ending : kSidecarEndings) {
    for (const fs::path& name : names_for(file, ending)) {
      if (std::error_code ignored; name == file || !fs::is_regular_file(name, ignored)) continue;
      try {
        found.emplace(ending, read_file(name, 4096 * kMebibyte));
      } catch (const Error& error) {
        fail(error.code(), "{}: {}", quote(name.native()), error.what());
      }
      break;
    }
  }
  return found;
}

void drop_raster_sidecars(const fs::path& target, StagedOutputs& staged) {
  if (!extension_of(target).starts_with(".tif")) return;
  for (const std::string_view ending : {".ovr", ".aux.xml", ".msk", ".msk.ovr"}) {
    for (fs::path& name : names_for(target, ending)) staged.remove(std::move(name));
  }
  // Without the file, or as .wld, a world file of that name may be another raster's.
  if (std::error_code ignored; !fs::exists(target, ignored)) return;
  const fs::path twin =
      fs::path(target).replace_extension(extension_of(target) == ".tif" ? ".tiff" : ".tif");
  if (std::error_code ignored; fs::exists(twin, ignored)) return;
  for (fs::path& name : names_for(target, ".wld")) {
    if (extension_of(name) != ".wld") staged.remove(std::move(name));
  }
}

}  // namespace inspan
