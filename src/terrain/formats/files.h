#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/files/staging.h"
#include "schema/source.h"
#include "terrain/source.h"

namespace inspan {

/// The contents of a file, which must outlive it. Nothing that they refer to is opened.
Terrain terrain_of_bytes(std::string_view contents, std::string name, Sidecars sidecars = {});

/// Throws unless write_terrain knows the extension.
void require_terrain_extension(const std::filesystem::path& file);
/// An opened source, in the format that `name` tells, with any sidecar.
void write_terrain(const TerrainSource& source, const std::filesystem::path& name,
                   StagedOutputs& staged, Job& job);

}  // namespace inspan
