#include "ops/trend/parts.h"

#include <algorithm>

#include "core/fail.h"
#include "terrain/formats/crs.h"

namespace inspan {

std::pair<std::string, Units> common_coordinates(const std::vector<Sums>& parts) {
  using Plane = Units::Plane;
  std::string crs;
  Units units = parts.at(0).units;
  for (const Sums& part : parts) {
    if (crs.empty()) crs = part.crs;
    if (!part.crs.empty() && part.crs != crs &&
        !Crs(crs).has_plane_of(Crs(part.crs), part.x.origin(), part.y.origin())) {
      fail(ErrorCode::bad_input,
           "the sums' parts are in {} and in {}; reproject the data to one CRS, and sum it again",
           Crs(crs).name(), Crs(part.crs).name());
    }
    const auto join = [](double& all, double own) {
      if (all > 0 && own > 0 && std::abs(all / own - 1) > 1e-4)
        fail(ErrorCode::bad_input, "the sums' parts have units of {} m and of {} m", all, own);
      all = all > 0 ? all : own;
    };
    join(units.across, part.units.across);
    join(units.up, part.units.up);
    if (units.is_depth != part.units.is_depth)
      fail(ErrorCode::bad_input,
           "some of the sums' parts are of depths and some of heights; if they are all alike, set "
           "depth");
    if (units.plane == Plane::unknown || part.units.plane == Plane::degrees)
      units.plane = part.units.plane;
  }
  return {crs, units};
}

void join_across_seam(std::vector<Sums>& parts) {
  const double middle = parts[0].x.origin();
  const auto turn_of = [&](const Sums& part) {
    return 360 * std::rint((middle - part.x.origin()) / 360);
  };
  Interval turned = parts[0].x;
  for (const Sums& part : parts)
    turned = {std::min(turned.low, part.x.low + turn_of(part)),
              std::max(turned.high, part.x.high + turn_of(part))};
  if (turned.high - turned.low > 180) return;
  for (Sums& part : parts) {
    const double turn = turn_of(part);
    part.x = {part.x.low + turn, part.x.high + turn};
    part.outline = std::make_shared<Outline>(part.outline->shifted(turn));
  }
}

}  // namespace inspan
