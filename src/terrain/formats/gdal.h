#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "schema/source.h"
#include "terrain/source.h"

// Rasters through GDAL, which is opened on first need. Errors of opening leave out the name.

namespace inspan {

/// Whether GDAL takes the file for a raster, other than as a table of points.
bool is_raster(const std::filesystem::path& file);
/// Whether it opens as one.
bool has_bands(const std::filesystem::path& file);
SourcePtr open_raster(const std::filesystem::path& file, const std::string& name,
                      const ReadOptions& reading, Job& job);
/// Only formats that cannot refer to other files. The contents must outlive it.
SourcePtr open_raster_bytes(std::string_view contents, const Sidecars& sidecars,
                            const std::string& name, const ReadOptions& reading, Job& job);

/// Gives what belongs in an .aux.xml file beside it; mostly nothing.
std::string write_geotiff(const TerrainSource& source, const std::filesystem::path& file, Job& job);

}  // namespace inspan
