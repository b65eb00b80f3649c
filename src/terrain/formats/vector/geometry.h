#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/job.h"
#include "terrain/boundary.h"
#include "terrain/formats/vector/vector_file.h"

// The points and polygons of a layer's features.

namespace inspan {

/// `take` gives whether to go on. Throws if the file is damaged.
void for_each_feature(const VectorLayer& layer, Job& job,
                      const std::function<bool(gdal::Handle feature)>& take);

/// x, y and z, which is NaN if it has none. A feature may have several, or none.
std::vector<std::array<double, 3>> points_of_feature(gdal::Handle feature);
/// Arcs become short lines.
std::vector<Polygon> polygons_of_feature(gdal::Handle feature);

/// The one that is named, or else the only one that holds polygons, or points.
VectorLayer choose_layer(const std::vector<VectorLayer>& layers,
                         const std::optional<std::string>& name, bool wants_polygons, Job& job);

/// WKT, or empty. `corner` has the greatest sizes of its x and y.
std::string crs_of_layer(const VectorLayer& layer, Point corner);

}  // namespace inspan
