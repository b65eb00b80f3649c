#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "core/files/staging.h"
#include "schema/source.h"

namespace inspan {

constexpr std::string_view kAuxiliaryEnding = ".aux.xml";
/// ".wld" stands for a world file of any name, such as .tfw.
inline constexpr std::array<std::string_view, 4> kSidecarEndings = {".wld", ".prj",
                                                                    kAuxiliaryEnding, ".msk"};

/// Those that GDAL would read with the raster.
Sidecars raster_sidecars_of(const std::filesystem::path& file);
/// What describes a GeoTIFF that is to be replaced goes with it, as in GDAL's own programs.
void drop_raster_sidecars(const std::filesystem::path& target, StagedOutputs& staged);

}  // namespace inspan
