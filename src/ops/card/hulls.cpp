#include "ops/card/hulls.h"

#include <map>

#include "core/boxes.h"
#include "image/components/connected_components.h"

namespace inspan {
namespace {

using Polygon = std::vector<Point>;

constexpr double kMinFill = 0.55;      // Of the quad, by the blob.
constexpr double kMinHullFill = 0.82;  // By its hull.

/// Clockwise, from points in the order of their rows and then their columns.
Polygon hull_of(const Polygon& points) {
  Polygon hull;
  const auto add = [&](Point point, std::size_t kept) {
    while (hull.size() >= kept + 2 && cross(hull.back() - hull.end()[-2], point - hull.back()) <= 0)
      hull.pop_back();
    hull.push_back(point);
  };
  for (const Point point : points) add(point, 0);
  const std::size_t down = hull.size() - 1;
  for (auto point = points.rbegin() + 1; point != points.rend(); ++point) add(*point, down);
  hull.pop_back();
  return hull;
}

double area_within(const Polygon& polygon) {
  double area = 0;
  for (std::size_t at = 0; at < polygon.size(); ++at)
    area += cross(polygon[at], polygon[(at + 1) % polygon.size()]) / 2;
  return area;
}

/// Drops side after side, each time the one whose neighbours add least when they are run together.
std::optional<Quad> quad_around(Polygon hull) {
  while (hull.size() > 4) {
    const auto corner = [&](std::size_t at) -> Point& { return hull[at % hull.size()]; };
    double least = INFINITY;
    std::size_t dropped = 0;
    Point meeting;
    for (std::size_t at = 0; at < hull.size(); ++at) {
      const Point before = corner(at + 1) - corner(at);
      const Point side = corner(at + 2) - corner(at + 1);
      const Point after = corner(at + 3) - corner(at + 2);
      if (cross(before, after) <= 0) continue;
      const Point reach = cross(side, after) / cross(before, after) * before;
      if (cross(reach, side) >= least) continue;
      least = cross(reach, side);
      dropped = at + 1;
      meeting = corner(at + 1) + reach;
    }
    if (std::isinf(least)) return std::nullopt;
    corner(dropped + 1) = meeting;
    hull.erase(hull.begin() + static_cast<std::ptrdiff_t>(dropped % hull.size()));
  }
  if (hull.size() < 4) return std::nullopt;
  return Quad{hull[0], hull[1], hull[2], hull[3]};
}

/// The ends of each row, for the blobs that are large and solid enough.
std::map<std::uint32_t, Polygon> row_ends(const ConnectedComponents& parts, std::size_t height,
                                          double min_area) {
  std::map<std::uint32_t, Polygon> ends;
  for (std::size_t row = 0; row < height; ++row) {
    const auto y = static_cast<double>(row);
    for (const PixelRun& run : parts.runs_in(row)) {
      const Blob& blob = parts.blobs()[run.blob];
      if (blob.area < kMinFill * std::max(min_area, area_of(blob.box) / 2.5)) continue;
      Polygon& points = ends[run.blob];
      if (points.empty() || points.back().y != y)
        points.insert(points.end(), 2, {run.begin - 0.5, y});
      points.back().x = run.end - 0.5;
    }
  }
  return ends;
}

}  // namespace

void add_blob_quads(const Array& mask, const CardShape& shape, std::vector<Quad>& quads, Job& job) {
  const ConnectedComponents parts(mask, false, job);
  for (const auto& [blob, points] : row_ends(parts, mask.shape()[0], shape.min_area)) {
    const Polygon hull = hull_of(points);
    const std::optional<Quad> quad = quad_around(hull);
    if (!quad || !shape.fits(*quad)) continue;
    if (parts.blobs()[blob].area < kMinFill * area_of(*quad) ||
        area_within(hull) < kMinHullFill * area_of(*quad))
      continue;
    quads.push_back(*quad);
  }
}

}  // namespace inspan
