#pragma once

#include <memory>
#include <optional>
#include <string>

#include "terrain/source.h"

// The parameters crs and boundary.

namespace inspan {

constexpr const char* kBoundaryHelp =
    "Only what lies within: polygons as GeoPackage, Shapefile or GeoJSON in any CRS, or rows of "
    "corners";
constexpr const char* kBoundaryLayerHelp = "Of the boundary's file, if several hold polygons";
constexpr const char* kLayerHelp = "Of a GeoPackage or a zip archive, if several hold points";
constexpr const char* kClassesHelp =
    "Of LAS points: those to take, as 2 for the ground; all but noise unless given";

/// What is said of a plane's x and y.
struct Coordinates {
  std::string crs;  ///< WKT, or empty.
  Units units;
};

/// With the CRS `wkt`. Throws if the plane has another, and then calls it `name`.
Coordinates with_crs(Coordinates plane, const std::string& wkt, Point near, std::string_view name);
/// The same for an opened grid or points.
SourcePtr with_crs(const SourcePtr& source, const std::string& wkt, std::string_view name);

/// In the plane's coordinates. If either has no CRS, they are taken to be alike.
std::shared_ptr<const Boundary> open_boundary(const Terrain& file,
                                              const std::optional<std::string>& layer,
                                              const Coordinates& plane, Job& job);
/// Without the points, or the cells' heights, that lie outside.
SourcePtr clipped_to(const SourcePtr& source, std::shared_ptr<const Boundary> boundary);

}  // namespace inspan
