#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "core/files/staging.h"
#include "schema/source.h"

namespace inspan {

constexpr std::string_view kAuxiliaryEnding = ".aux.xml";
/// ".wld" stands for a world file of any name, such as .tfw.
inline constexpr std::array<std::string_view, 7> kSidecarEndings = {
    ".wld", ".prj", kAuxiliaryEnding, ".msk", ".shx", ".dbf", ".cpg"};

/// Those that GDAL would read with the raster or the Shapefile.
Sidecars terrain_sidecars_of(const std::filesystem::path& file);
/// What describes a GeoTIFF or a GeoPackage that is to be replaced goes with it, as in GDAL's own
/// programs.
void drop_terrain_sidecars(const std::filesystem::path& target, StagedOutputs& staged);

}  // namespace inspan
