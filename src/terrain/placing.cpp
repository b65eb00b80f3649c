#include "terrain/placing.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "terrain/formats/crs.h"

namespace inspan {
namespace {

/// Another source, of which a derived class changes a part.
class Wrapped : public TerrainSource {
 public:
  explicit Wrapped(SourcePtr source) : inner(std::move(source)) {
    grid = inner->grid;
    units = inner->units;
    points_crs = inner->points_crs;
  }

  Array read_rows(Range rows, Job& job) const override { return inner->read_rows(rows, job); }
  void read_points(const TakePoints& take, Job& job) const override {
    inner->read_points(take, job);
  }
  std::vector<Attribute> attributes(Job& job) const override { return inner->attributes(job); }
  void read_features(const TakeFeatures& take, Job& job) const override {
    inner->read_features(take, job);
  }

  SourcePtr inner;
};

class Clipped final : public Wrapped {
 public:
  Clipped(SourcePtr source, std::shared_ptr<const Boundary> boundary)
      : Wrapped(std::move(source)), boundary_(std::move(boundary)) {
    if (grid) grid->is_one_strip = false;
  }

  Array read_rows(Range rows, Job& job) const override {
    const Grid cells = grid.value_or(Grid());
    const Array given = as_float64(inner->read_rows(rows, job));
    const std::span<const double> heights = given.values<double>();
    Buffer<double> kept(heights.size());
    job.parallel_for(rows.size(), 16, [&](Range part) {
      for (std::size_t at = part.begin * cells.columns; at < part.end * cells.columns; ++at) {
        const std::size_t row = rows.begin + at / cells.columns;
        const std::size_t column = at % cells.columns;
        kept[at] = boundary_->covers({cells.x_at(column, row), cells.y_at(row, column)})
                       ? heights[at]
                       : NAN;
      }
    });
    return std::move(kept).into_array(given.shape());
  }

  void read_points(const TakePoints& take, Job& job) const override {
    inner->read_points(
        [&](const Array& points) {
          clip(points, {}, [&](const Array& inside, AttributeValues /*none*/) { take(inside); });
        },
        job);
  }

  void read_features(const TakeFeatures& take, Job& job) const override {
    inner->read_features(
        [&](const Array& points, AttributeValues values) { clip(points, values, take); }, job);
  }

 private:
  void clip(const Array& points, AttributeValues values, const TakeFeatures& take) const {
    const std::size_t width = values.size() / points.shape()[0];
    std::vector<double> inside;
    std::vector<AttributeValue> theirs;
    for (std::size_t at = 0; at < points.shape()[0]; ++at) {
      const auto point = points.values<double>().subspan(at * kPointWidth, kPointWidth);
      if (!boundary_->covers({point[0], point[1]})) continue;
      inside.insert(inside.end(), point.begin(), point.end());
      std::ranges::copy(values.subspan(at * width, width), std::back_inserter(theirs));
    }
    if (!inside.empty()) take(points_array(inside), theirs);
  }

  std::shared_ptr<const Boundary> boundary_;
};

/// A straight edge is a curve in another CRS, so long ones get more corners first.
void reproject(std::vector<Polygon>& polygons, const Reprojection& way) {
  constexpr double kPartsOfSpan = 256;
  constexpr std::size_t kMostAdded = std::size_t{1} << 20U;
  const Boundary whole(polygons, false);
  const double longest = 2 * std::max(whole.x.scale(), whole.y.scale()) / kPartsOfSpan;
  std::size_t added = 0;
  for (Polygon& polygon : polygons) {
    for (Ring& ring : polygon) {
      Ring dense;
      for (std::size_t at = 0; ring.size() > 2 && at < ring.size(); ++at) {
        const Point from = ring[at];
        const Point to = ring[(at + 1) % ring.size()];
        const auto between = static_cast<std::size_t>(
            added < kMostAdded ? std::hypot(to.x - from.x, to.y - from.y) / longest : 0);
        added += between;
        for (std::size_t part = 0; part <= between; ++part) {
          const double share = static_cast<double>(part) / static_cast<double>(between + 1);
          dense.push_back({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)});
        }
      }
      way.apply(dense);
      if (std::ranges::any_of(dense, [](Point corner) { return std::isnan(corner.x); }))
        fail(ErrorCode::bad_input, "the boundary reaches beyond what the data's CRS can hold");
      ring = std::move(dense);
    }
  }
}

/// Parts on both sides of 180 degrees are brought together, unless they go round the globe.
void join_longitudes(std::vector<Polygon>& polygons) {
  std::vector<Polygon> joined = polygons;
  Interval span{HUGE_VAL, -HUGE_VAL};
  std::optional<double> first;
  for (Polygon& polygon : joined) {
    for (Ring& ring : polygon) {
      for (Point& corner : ring) {
        first = first.value_or(corner.x);
        corner.x = longitude_near(corner.x, *first);
        span = {std::min(span.low, corner.x), std::max(span.high, corner.x)};
      }
    }
  }
  constexpr double kWidestDegrees = 90;
  if (span.high - span.low < kWidestDegrees && span.high > span.low) polygons = std::move(joined);
}

}  // namespace

Coordinates with_crs(Coordinates plane, const std::string& wkt, Point near, std::string_view name) {
  const Crs given(wkt);
  if (!plane.crs.empty() && plane.crs != wkt &&
      !given.has_plane_of(Crs(plane.crs), near.x, near.y)) {
    fail(ErrorCode::invalid_argument,
         "{} is in {}, and crs is {}; crs is for what states none, and reprojects nothing", name,
         Crs(plane.crs).name(), given.name());
  }
  const bool is_in_degrees = is_geographic(wkt);
  if (plane.units.plane == Units::Plane::degrees && !is_in_degrees) {
    fail(ErrorCode::invalid_argument, "{} has longitudes and latitudes, and crs is {}", name,
         given.name());
  }
  if (plane.units.across > 0 && std::abs(given.across / plane.units.across - 1) > 1e-4) {
    fail(ErrorCode::invalid_argument, "{} has x and y in units of {} m, which {} has not", name,
         plane.units.across, given.name());
  }
  if (is_in_degrees && (std::abs(near.x) > 400 || std::abs(near.y) > 100)) {
    fail(ErrorCode::invalid_argument,
         "{} has x = {} and y = {}, which are no longitude and latitude of {}", name, near.x,
         near.y, given.name());
  }
  if (plane.crs.empty() || given.up > 0) plane.crs = wkt;
  plane.units.plane = is_in_degrees ? Units::Plane::degrees : Units::Plane::lengths;
  plane.units.is_depth = plane.units.is_depth || Units::of_crs(wkt).is_depth;
  return plane;
}

SourcePtr with_crs(const SourcePtr& source, const std::string& wkt, std::string_view name) {
  auto placed = std::make_shared<Wrapped>(source);
  const Point near =
      placed->grid ? Point{placed->grid->x_at(0), placed->grid->y_at(0)} : source->first_point;
  const Coordinates plane = with_crs({source->crs(), source->units}, wkt, near, name);
  (placed->grid ? placed->grid->place.crs : placed->points_crs) = plane.crs;
  placed->units = plane.units;
  return placed;
}

std::shared_ptr<const Boundary> open_boundary(const Terrain& file,
                                              const std::optional<std::string>& layer,
                                              const Coordinates& plane, Job& job) {
  const SourcePtr source = file.source()->open(
      {.as_points = true, .needs_heights = false, .layer = layer, .as_boundary = true}, job);
  std::vector<Polygon> polygons = source->polygons;
  if (polygons.empty()) {
    Ring& ring = polygons.emplace_back().emplace_back();
    source->read_points(
        [&](const Array& points) {
          for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth))
            ring.push_back({row[0], row[1]});
        },
        job);
  }
  const bool is_in_degrees = plane.units.plane == Units::Plane::degrees;
  const auto known = [](const std::string& crs, const Units& units) {
    return crs.empty() && units.plane == Units::Plane::degrees ? wkt_of("EPSG:4326") : crs;
  };
  if (source->crs() != plane.crs) {
    const std::string from = known(source->crs(), source->units);
    const std::string to = known(plane.crs, plane.units);
    const Boundary own(polygons, false);
    if (!from.empty() && !to.empty() &&
        !Crs(from).has_plane_of(Crs(to), own.x.origin(), own.y.origin()))
      reproject(polygons, Reprojection(from, to));
  }
  // Data that does not say may be in degrees too.
  const bool has_longitudes = is_in_degrees || (plane.units.plane == Units::Plane::unknown &&
                                                source->units.plane == Units::Plane::degrees);
  if (has_longitudes) join_longitudes(polygons);
  return std::make_shared<const Boundary>(std::move(polygons), has_longitudes);
}

SourcePtr clipped_to(const SourcePtr& source, std::shared_ptr<const Boundary> boundary) {
  return std::make_shared<Clipped>(source, std::move(boundary));
}

}  // namespace inspan
