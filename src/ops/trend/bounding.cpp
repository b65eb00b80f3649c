#include "ops/trend/bounding.h"

#include "core/fail.h"
#include "terrain/formats/crs.h"
#include "terrain/placing.h"

namespace inspan {

BoundaryPtr place_sums(Sums& sums, const TrendParameters& parameters, Job& job) {
  Coordinates plane{sums.crs, sums.units};
  if (parameters.crs)
    plane =
        with_crs(plane, wkt_of(*parameters.crs), {sums.x.origin(), sums.y.origin()}, "the data");
  sums.crs = plane.crs;
  sums.units = plane.units;
  if (!parameters.boundary) return nullptr;
  BoundaryPtr boundary = open_boundary(*parameters.boundary, parameters.boundary_layer, plane, job);
  const auto holds = [](Interval outer, Interval inner, double turn) {
    const double slack = 1e-6 * outer.scale();
    return inner.low >= outer.low + turn - slack && inner.high <= outer.high + turn + slack;
  };
  if (!holds(boundary->x, sums.x, boundary->turn_towards(sums.x.origin())) ||
      !holds(boundary->y, sums.y, 0)) {
    fail(ErrorCode::invalid_argument,
         "the sums hold data from beyond the boundary; give it also where they are made");
  }
  return boundary;
}

void check_filling(const Model& model, const Boundary& boundary, Job& job) {
  constexpr int kSide = 100;
  constexpr double kMostBeyond = 0.4;
  double inside = 0;
  double beyond = 0;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const Point place{std::lerp(boundary.x.low, boundary.x.high, (column + 0.5) / kSide),
                        std::lerp(boundary.y.low, boundary.y.high, (row + 0.5) / kSide)};
      if (!boundary.covers(place)) continue;
      ++inside;
      beyond += model.covers(place.x, place.y) ? 0 : 1;
    }
  }
  if (beyond <= kMostBeyond * inside) return;
  job.warn(fmt::format(
      "{:.0f}% of the boundary's area has no points near it; the maps are extrapolated there",
      100 * beyond / inside));
}

}  // namespace inspan
