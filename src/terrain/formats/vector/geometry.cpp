#include "terrain/formats/vector/geometry.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/crs.h"
#include "terrain/units.h"

namespace inspan {
namespace {

using namespace gdal;

/// Calls `take` with the geometry if it is of that type, or with each such one in a collection.
void for_each_part(Handle geometry, int type, const std::function<void(Handle)>& take) {
  if (geometry == nullptr || api().OGR_G_IsEmpty(geometry) != 0) return;
  const int own = api().OGR_GT_Flatten(api().OGR_G_GetGeometryType(geometry));
  if (own == type) return take(geometry);
  if (api().OGR_GT_IsSubClassOf(own, kCollection) == 0) return;
  for (int at = 0; at < api().OGR_G_GetGeometryCount(geometry); ++at)
    for_each_part(api().OGR_G_GetGeometryRef(geometry, at), type, take);
}

bool holds(const VectorLayer& layer, bool wants_polygons, Job& job) {
  const int type = api().OGR_GT_Flatten(api().OGR_L_GetGeomType(layer.handle));
  if (type != kAnyGeometry && type != kCollection) {
    return wants_polygons ? api().OGR_GT_IsSurface(type) != 0 ||
                                api().OGR_GT_IsSubClassOf(type, kMultiSurface) != 0
                          : type == kPoint || type == kMultiPoint;
  }
  bool is_found = false;
  for_each_feature(layer, job, [&](Handle feature) {
    is_found = wants_polygons ? !polygons_of_feature(feature).empty()
                              : !points_of_feature(feature).empty();
    return !is_found;
  });
  return is_found;
}

std::string names_of_layers(const std::vector<VectorLayer>& layers) {
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min<std::size_t>(layers.size(), 20); ++at)
    names.push_back(quote(layers[at].name));
  return join(names, ", ") + (names.size() < layers.size() ? " and more" : "");
}

}  // namespace

void for_each_feature(const VectorLayer& layer, Job& job, const std::function<bool(Handle)>& take) {
  const ThreadOption any_size("OGR_GEOJSON_MAX_OBJ_SIZE", "0");
  api().OGR_L_ResetReading(layer.handle);
  for (std::size_t count = 0;; ++count) {
    if (count % 4096 == 0) job.checkpoint();
    const ErrorCapture quiet;
    const std::unique_ptr<void, void (*)(Handle)> feature(api().OGR_L_GetNextFeature(layer.handle),
                                                          api().OGR_F_Destroy);
    if (!ErrorCapture::failure().empty())
      fail(ErrorCode::bad_input, "it is damaged or cut short: {}", ErrorCapture::failure());
    if (feature == nullptr || !take(feature.get())) return;
  }
}

std::vector<std::array<double, 3>> points_of_feature(Handle feature) {
  std::vector<std::array<double, 3>> points;
  for_each_part(api().OGR_F_GetGeometryRef(feature), kPoint, [&](Handle point) {
    double x = 0;
    double y = 0;
    double z = 0;
    api().OGR_G_GetPoint(point, 0, &x, &y, &z);
    // In a Shapefile, anything below -1e38 is no data.
    const bool has_z = api().OGR_G_Is3D(point) != 0 && z > -1e38;
    if (std::isfinite(x + y)) points.push_back({x, y, has_z ? z : NAN});
  });
  return points;
}

std::vector<Polygon> polygons_of_feature(Handle feature) {
  Handle geometry = api().OGR_F_GetGeometryRef(feature);
  if (geometry == nullptr) return {};
  constexpr double kDegreesInStep = 1;
  const std::unique_ptr<void, void (*)(Handle)> straight(
      api().OGR_G_GetLinearGeometry(geometry, kDegreesInStep, nullptr),
      api().OGR_G_DestroyGeometry);
  std::vector<Polygon> polygons;
  for_each_part(straight.get(), kPolygon, [&](Handle own) {
    Polygon& polygon = polygons.emplace_back();
    for (int at = 0; at < api().OGR_G_GetGeometryCount(own); ++at) {
      Handle line = api().OGR_G_GetGeometryRef(own, at);
      Ring& ring = polygon.emplace_back(static_cast<std::size_t>(api().OGR_G_GetPointCount(line)));
      double z = 0;
      for (std::size_t corner = 0; corner < ring.size(); ++corner)
        api().OGR_G_GetPoint(line, whole(corner), &ring[corner].x, &ring[corner].y, &z);
    }
  });
  return polygons;
}

VectorLayer choose_layer(const std::vector<VectorLayer>& layers,
                         const std::optional<std::string>& name, bool wants_polygons, Job& job) {
  const ErrorCapture quiet;
  const char* wanted = wants_polygons ? "polygons" : "points";
  std::vector<VectorLayer> named = layers;
  if (name) {
    std::erase_if(named,
                  [&](const VectorLayer& it) { return lower_case(it.name) != lower_case(*name); });
    if (named.empty()) {
      fail(ErrorCode::invalid_argument, "it has no layer {}, but {}", quote(*name),
           names_of_layers(layers));
    }
  }
  std::vector<VectorLayer> fitting = named;
  std::erase_if(fitting, [&](const VectorLayer& it) { return !holds(it, wants_polygons, job); });
  if (fitting.empty()) {
    const bool is_boundary = !wants_polygons && holds(named[0], true, job);
    fail(ErrorCode::bad_input, "{} holds no {}{}", name ? "its layer " + quote(*name) : "it",
         wanted, is_boundary ? "; give polygons as boundary" : "");
  }
  if (fitting.size() > 1) {
    fail(ErrorCode::invalid_argument, "its layers {} hold {}; name one as {}",
         names_of_layers(fitting), wanted,
         wants_polygons ? "boundary_layer (--boundary-layer)" : "layer (--layer)");
  }
  return fitting[0];
}

std::string crs_of_layer(const VectorLayer& layer, Point corner) {
  const ErrorCapture quiet;
  Handle reference = api().OGR_L_GetSpatialRef(layer.handle);
  if (reference == nullptr) return "";
  // Such are a GeoPackage's two entries for "not stated".
  const char* name = api().OSRGetName(reference);
  if (name != nullptr && lower_case(name).starts_with("undefined")) return "";
  std::string wkt = wkt_of_reference(reference);
  // GeoJSON without a crs counts as longitudes and latitudes, but many writers leave it out.
  const bool is_beyond_degrees = corner.x > 360 || corner.y > 90;
  return layer.format == VectorFormat::geojson && is_geographic(wkt) && is_beyond_degrees ? ""
                                                                                          : wkt;
}

}  // namespace inspan
