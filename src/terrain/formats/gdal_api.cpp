#include "terrain/formats/gdal_api.h"

#include <array>
#include <vector>

#include "core/fail.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan::gdal {
namespace {

thread_local std::string first_failure;

/// A wheel's library does not know where its tables of coordinate systems were put, and conda's
/// only while its environment is active.
void point_to_tables(const SharedLibrary& library) {
  std::filesystem::path gdal = library.folder() / "../share/gdal";
  std::filesystem::path proj = library.folder() / "../share/proj";
  if (library.folder().filename() == "rasterio.libs") {
    gdal = library.folder() / "../rasterio/gdal_data";
    proj = library.folder() / "../rasterio/proj_data";
  } else if (std::error_code ignored;
             !std::filesystem::exists(library.folder() / "../conda-meta", ignored) ||
             !std::filesystem::exists(proj, ignored) || environment("PROJ_DATA") ||
             environment("PROJ_LIB")) {
    return;
  }
  void (*add_folder)(const char*) = nullptr;
  void (*set_folders)(List) = nullptr;
  library.bind(add_folder, "CPLPushFinderLocation");
  library.bind(set_folders, "OSRSetPROJSearchPaths");
  add_folder(gdal.c_str());
  set_folders(std::array<const char*, 2>{proj.c_str()}.data());
}

/// Without them GDAL reads a raster's CRS wrongly, and only logs it.
bool has_tables(const Api& gdal) {
  constexpr int kWgs84 = 4326;
  gdal.CPLPushErrorHandler([](int /*level*/, int /*number*/, const char* /*text*/) {});
  Handle reference = gdal.OSRNewSpatialReference(nullptr);
  const bool is_known = gdal.OSRImportFromEPSG(reference, kWgs84) == 0;
  gdal.OSRRelease(reference);
  gdal.CPLPopErrorHandler();
  return is_known;
}

SharedLibrary open_and_bind(Api& functions) try {
  // GDAL 3.0 is 26, and each release adds one.
  std::vector<std::string> names = library_names("gdal", 50, 26, "rasterio");
  names.emplace_back("libgdal.so");
  if (const auto chosen = environment("INSPAN_GDAL_LIBRARY")) names = {*chosen};
  SharedLibrary library(names);
#define INSPAN_BIND(result, name, ...) library.bind(functions.name, #name);
  INSPAN_GDAL_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  if (library.find("OSRDemoteTo2D") != nullptr)
    library.bind(functions.OSRDemoteTo2D, "OSRDemoteTo2D");
  return library;
} catch (const Error& error) {
  fail_for_lack(ErrorCode::unsupported_format,
                fmt::format("rasters, GIS files and a CRS need GDAL 3, but {}", error.what()),
                Package::gdal);
}

Api load() {
  Api functions;
  const SharedLibrary library = open_and_bind(functions);
  functions.folder = library.folder();
  point_to_tables(library);
  if (!has_tables(functions)) {
    fail_for_lack(ErrorCode::unsupported_format,
                  fmt::format("the GDAL in {} cannot use PROJ's database", functions.folder),
                  "set PROJ_DATA and PROJ_LIB to the folder of its own proj.db, or unset them");
  }
  functions.GDALAllRegister();
  return functions;
}

}  // namespace

const Api& api() {
  static const Api functions = load();
  return functions;
}

std::string describe() {
  return fmt::format("{} in {}", api().GDALVersionInfo("RELEASE_NAME"), api().folder);
}

ErrorCapture::ErrorCapture() {
  first_failure.clear();
  api().CPLPushErrorHandler([](int level, int /*number*/, const char* text) {
    if (level < kFailure || !first_failure.empty()) return;
    // It repeats the names that it was given.
    for (const std::string_view word : split(trim(text), ' '))
      first_failure.append(first_failure.empty() ? "" : " ").append(without_secrets(word));
  });
}

ErrorCapture::~ErrorCapture() {
  api().CPLPopErrorHandler();
}

const std::string& ErrorCapture::failure() {
  return first_failure;
}

}  // namespace inspan::gdal
