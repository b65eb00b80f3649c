#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "terrain/formats/vector/vector_file.h"
#include "terrain/source.h"

namespace inspan {

/// The points of one of the layers, or its polygons. Warnings call the file `name`.
SourcePtr open_features(const std::vector<VectorLayer>& layers, const std::string& name,
                        const ReadOptions& reading, Job& job);

/// Points with their attributes, as the bytes of a GeoPackage or of GeoJSON.
std::string encode_features(const TerrainSource& source, VectorFormat format,
                            const std::string& layer_name, Job& job);

}  // namespace inspan
