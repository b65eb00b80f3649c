#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/source.h"
#include "terrain/formats/gdal_files.h"

// GeoPackages, Shapefiles and GeoJSON, through GDAL. Errors leave out the file's name.

namespace inspan {

/// A `zip` is an archive of Shapefiles.
enum class VectorFormat : std::uint8_t { geopackage, shapefile, geojson, zip };

/// By a file's first bytes, as TextDecoder gives them.
std::optional<VectorFormat> vector_format_of(std::string_view head);

struct VectorLayer {
  gdal::Handle handle;
  std::string name;
  std::shared_ptr<void> dataset;  ///< Keeps the handle.
  VectorFormat format;
};

/// Those that have geometries; at least one. No other file or URL that it names is opened.
std::vector<VectorLayer> layers_of_file(const std::filesystem::path& file, VectorFormat format);
std::vector<VectorLayer> layers_of_bytes(const Bytes& contents, const Sidecars& sidecars,
                                         VectorFormat format);

/// Throws unless the text is JSON in which every "crs" is named by a code. GDAL would fetch any
/// other from a URL or a file.
void check_geojson(std::string_view text);

}  // namespace inspan
