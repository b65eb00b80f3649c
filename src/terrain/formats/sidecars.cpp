#include "terrain/formats/sidecars.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <fstream>
#include <vector>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"

namespace inspan {

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> names_for(const fs::path& file, std::string_view ending) {
  const std::string own = extension_of(file);
  const bool is_appended =
      ending == kAuxiliaryEnding || ending.starts_with(".msk") || ending == ".ovr";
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

/// These place a raster too, but may name other files, so no server opens them.
void refuse_other_sidecars(const fs::path& file) {
  const std::string own = extension_of(file);
  if (!own.starts_with(".tif") && own != ".png" && own != ".asc") return;
  for (const auto& [name, magic] :
       {std::pair(fs::path(file).replace_extension(".aux"), "EHFA_HEADER_TAG"),
        std::pair(fs::path(file) += ".aux", "EHFA_HEADER_TAG"),
        std::pair(fs::path(file).replace_extension(".tab"), "!table")}) {
    std::string head(std::strlen(magic), '\0');
    if (std::error_code ignored; name == file || !fs::is_regular_file(name, ignored)) continue;
    std::ifstream(name, std::ios::binary).read(head.data(), std::ssize(head));
    if (head == magic)
      fail(ErrorCode::unsupported_format,
           "{} cannot go with its raster; make one GeoTIFF of both, with gdal_translate",
           quote(name.native()));
  }
}

}  // namespace

Sidecars terrain_sidecars_of(const fs::path& file) {
  refuse_other_sidecars(file);
  const std::string own = extension_of(file);
  if (std::error_code absent;
      own == ".gpkg" && fs::file_size(file.native() + "-wal", absent) > 0 && !absent) {
    fail(ErrorCode::bad_input,
         "{} has changes that are not yet in it; close it in the program that edits it",
         quote(file.native()));
  }
  Sidecars found;
  for (const std::string_view ending : kSidecarEndings) {
    if (own != ".shp" && (ending == ".shx" || ending == ".dbf" || ending == ".cpg")) continue;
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

void drop_terrain_sidecars(const fs::path& target, StagedOutputs& staged) {
  // SQLite would take the old file's journal for the new one's.
  for (const char* ending : {"-wal", "-shm", "-journal"}) {
    if (extension_of(target) == ".gpkg") staged.remove(fs::path(target) += ending);
  }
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
