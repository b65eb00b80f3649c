#include "terrain/formats/vector/vector_file.h"

#include <array>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "terrain/attributes.h"

namespace inspan {
namespace {

using namespace gdal;
using namespace std::string_view_literals;

constexpr std::size_t kMaxShapefilesInZip = 200;

struct VectorDriver {
  const char* name;
  const char* extension;
};

// In the order of VectorFormat.
constexpr std::array<VectorDriver, 4> kVectorDrivers = {{{"GPKG", ".gpkg"},
                                                         {"ESRI Shapefile", ".shp"},
                                                         {"GeoJSON", ".geojson"},
                                                         {"ESRI Shapefile", ".zip"}}};

const VectorDriver& driver_for(VectorFormat format) {
  return kVectorDrivers.at(static_cast<std::size_t>(format));
}

void add_layers(const std::string& path, VectorFormat format,
                const std::shared_ptr<const void>& owner, std::vector<VectorLayer>& layers) {
  const ErrorCapture quiet;
  // SpatiaLite's virtual tables would read any file that a GeoPackage names.
  const ThreadOption plain_sqlite("SPATIALITE_LOAD", "NO");
  const ThreadOption any_size("OGR_GEOJSON_MAX_OBJ_SIZE", "0");
  const std::array<const char*, 2> drivers = {driver_for(format).name, nullptr};
  constexpr std::array<const char*, 3> kOptions = {"@DATE_AS_STRING=YES", "@ARRAY_AS_STRING=YES",
                                                   nullptr};
  Handle opened = api().GDALOpenEx(path.c_str(), kOpenVector | kOpenVerbose, drivers.data(),
                                   kOptions.data(), nullptr);
  if (opened == nullptr) {
    const std::string& cause = ErrorCapture::failure();
    // One of tiles alone has no layers.
    if (format == VectorFormat::geopackage && cause.find("not recognized") != std::string::npos)
      return;
    if (cause.find(".shx") != std::string::npos &&
        cause.find("Unable to open") != std::string::npos) {
      fail(ErrorCode::bad_input,
           "a Shapefile needs its .shx, .dbf and .prj files: keep them beside it, or give them all "
           "in one zip archive");
    }
    fail(ErrorCode::bad_input, "GDAL cannot open it as {}: {}", drivers[0], cause);
  }
  const std::shared_ptr<void> dataset(opened, [owner](Handle own) { close_quietly(own); });
  for (int at = 0; at < api().GDALDatasetGetLayerCount(opened); ++at) {
    Handle layer = api().GDALDatasetGetLayer(opened, at);
    if (layer != nullptr && api().OGR_L_GetGeomType(layer) != kNoGeometry)
      layers.push_back({layer, as_utf8(api().OGR_L_GetName(layer)), dataset, format});
  }
}

std::vector<VectorLayer> layers_at(const std::string& path, VectorFormat format,
                                   const std::shared_ptr<const void>& owner) {
  std::vector<VectorLayer> layers;
  if (format != VectorFormat::zip) {
    add_layers(path, format, owner, layers);
    if (layers.empty()) fail(ErrorCode::bad_input, "it holds no features");
    return layers;
  }
  const ErrorCapture quiet;
  const std::string folder = "/vsizip/{" + path + "}";
  const std::unique_ptr<char*, void (*)(char**)> names(api().VSIReadDirRecursive(folder.c_str()),
                                                       api().CSLDestroy);
  for (char** next = names.get(); next != nullptr && *next != nullptr; ++next) {
    const std::string name = *next;
    // macOS adds a file of its own for each.
    if (extension_of(name) != ".shp" || name.starts_with("__MACOSX") ||
        name.find("../") != std::string::npos)
      continue;
    if (layers.size() == kMaxShapefilesInZip)
      fail(ErrorCode::too_large, "it holds over {} Shapefiles", kMaxShapefilesInZip);
    add_layers(fmt::format("{}/{}", folder, name), format, owner, layers);
  }
  if (layers.empty())
    fail(ErrorCode::bad_input, "it is a zip archive that holds no Shapefile; unpack it");
  return layers;
}

}  // namespace

std::optional<VectorFormat> vector_format_of(std::string_view head) {
  if (head.starts_with("SQLite format 3\0"sv)) return VectorFormat::geopackage;
  if (head.starts_with("\0\0\x27\x0A"sv)) return VectorFormat::shapefile;
  if (head.starts_with("PK\3\4")) return VectorFormat::zip;
  if (trim(head).starts_with('{') && trim(trim(head).substr(1)).starts_with('"'))
    return VectorFormat::geojson;
  return std::nullopt;
}

std::vector<VectorLayer> layers_of_file(const std::filesystem::path& file, VectorFormat format) {
  // GDAL would take a relative name such as "GPKG:a" for more than a name.
  return layers_at(std::filesystem::absolute(file), format, nullptr);
}

std::vector<VectorLayer> layers_of_bytes(const Bytes& contents, const Sidecars& sidecars,
                                         VectorFormat format) {
  struct Held {
    Bytes contents;
    Sidecars sidecars;
    MemoryFiles files;
  };
  const auto held = std::make_shared<Held>();
  held->contents = contents;
  held->sidecars = sidecars;
  const char* extension = driver_for(format).extension;
  held->files.put(extension, contents.view);
  for (const auto& [ending, bytes] : sidecars) {
    if (format == VectorFormat::shapefile) held->files.put(ending, bytes.view);
  }
  return layers_at(held->files.path(extension), format, held);
}

}  // namespace inspan
