#include "terrain/ground.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <valarray>

namespace inspan {

namespace {

constexpr double kRadians = std::numbers::pi / 180;
/// UTM and most national grids stay within it, and their users take map metres for metres.
constexpr double kNegligibleDistortion = 0.005;
/// Likewise, they take the map's north for north.
constexpr double kNegligibleTurn = 10 * kRadians;
constexpr std::size_t kLatticeSide = 129;
/// Of the heights' swing over the data's span. No ground is so steep, and a survey in degrees
/// always is.
constexpr double kSteepestGround = 20;

}  // namespace

Ground::Ground(const Model& model)
    : x_(model.x),
      y_(model.y),
      is_in_degrees_(model.units.plane == Units::Plane::degrees),
      radians_(kRadians) {
  double across = model.units.across;
  double up = model.units.up;
  if (!model.crs.empty()) {
    const Crs& crs = crs_.emplace(model.crs);
    equator_ = crs.equator;
    eccentricity_squared_ = 1 - std::pow(crs.pole / crs.equator, 2);
    if (crs.across == 0) radians_ = crs.radians;
    across = crs.across;
    up = up > 0 ? up : crs.up;
    if (up == 0 && across > 0 && across != 1 && !is_in_degrees_) {
      doubt_ = fmt::format(
          "x and y are in units of {:.6g} m, and the heights have no unit; set height_unit "
          "(--height-unit)",
          across);
    }
  }
  if (across == 0 && up > 0 && up != 1 && !is_in_degrees_) {
    doubt_ = fmt::format(
        "the heights are in units of {:.6g} m, and x and y have no unit; set xy_unit (--xy-unit)",
        up);
  }
  const double span = std::max(x_.high - x_.low, y_.high - y_.low);
  if (model.units.plane == Units::Plane::unknown &&
      model.bulk() - std::abs(model.coefficients[0].at(0)) > kSteepestGround * span) {
    doubt_ =
        "x and y look like degrees, but the data did not say; set geographic (--geographic or "
        "--no-geographic)";
  }
  // Heights without a unit are in that of x and y, or metres over degrees.
  across_ = across > 0 ? across : 1;
  up_ = (up > 0 ? up : (is_in_degrees_ ? 1 : across_)) * (model.units.is_depth ? -1 : 1);
  stated_across_ = across;
  stated_up_ = up > 0 || ((is_in_degrees_ || across > 0) && doubt_.empty()) ? std::abs(up_) : 0;

  const auto is_distorted = [&](const Steps& steps) {
    return std::max({std::abs(steps.east - across_), std::abs(steps.skew),
                     std::abs(steps.north - across_)}) > kNegligibleDistortion * across_ ||
           steps.cosine < std::cos(kNegligibleTurn);
  };
  if (!is_in_degrees_ && std::ranges::any_of(projected_steps(x_, y_, 5), is_distorted))
    lattice_ = projected_steps(x_, y_, kLatticeSide);
}

std::vector<Ground::Steps> Ground::projected_steps(Interval x, Interval y, std::size_t side) const {
  const double step = 1 / across_;  // A metre.
  const auto place = [&](Interval axis, std::size_t at) {
    return axis.low + (axis.high - axis.low) * static_cast<double>(at) /
                          static_cast<double>(std::max<std::size_t>(side - 1, 1));
  };
  std::vector<double> longitudes;
  std::vector<double> latitudes;
  for (std::size_t at = 0; at < side * side; ++at) {
    const double own_x = place(x, at % side);
    const double own_y = place(y, at / side);
    longitudes.insert(longitudes.end(), {own_x - 50 * step, own_x + 50 * step, own_x, own_x});
    latitudes.insert(latitudes.end(), {own_y, own_y, own_y - 50 * step, own_y + 50 * step});
  }
  if (!crs_ || !crs_->unproject(longitudes, latitudes)) return {};
  // In space, where neither a pole nor the seam is special.
  const auto in_space = [&](std::size_t at) {
    const double sine = std::sin(latitudes[at]);
    const double normal = equator_ / std::sqrt(1 - eccentricity_squared_ * sine * sine);
    const double out = normal * std::cos(latitudes[at]);
    return std::valarray{out * std::cos(longitudes[at]), out * std::sin(longitudes[at]),
                         normal * (1 - eccentricity_squared_) * sine};
  };
  std::vector<Steps> all;
  for (std::size_t at = 0; at < longitudes.size(); at += 4) {
    const std::valarray<double> along_x = (in_space(at + 1) - in_space(at)) / (100 * step);
    const std::valarray<double> along_y = (in_space(at + 3) - in_space(at + 2)) / (100 * step);
    const double north = std::sqrt((along_y * along_y).sum());
    const double skew = (along_x * along_y).sum() / north;
    const double longitude = longitudes[at + 2];
    const double latitude = latitudes[at + 2];
    const std::valarray to_east{-std::sin(longitude), std::cos(longitude), 0.0};
    const std::valarray to_north{-std::sin(latitude) * std::cos(longitude),
                                 -std::sin(latitude) * std::sin(longitude), std::cos(latitude)};
    const double sine = (along_y * to_east).sum() / north;
    const double cosine = (along_y * to_north).sum() / north;
    const double east = (along_x * to_east).sum() * cosine - (along_x * to_north).sum() * sine;
    all.push_back({east, skew, north, sine, cosine});
  }
  return all;
}

Ground::Steps Ground::steps_at(double x, double y) const {
  if (is_in_degrees_) {  // By the radii of curvature across and along the meridian.
    const double stretch = 1 - eccentricity_squared_ * std::pow(std::sin(y * radians_), 2);
    const double normal = equator_ / std::sqrt(stretch);
    return {normal * std::cos(y * radians_) * radians_, 0,
            normal * (1 - eccentricity_squared_) / stretch * radians_};
  }
  if (lattice_.empty()) return {across_, 0, across_};
  constexpr double kLast = kLatticeSide - 1;
  const double column = (x - x_.low) / x_.scale() / 2 * kLast;
  const double row = (y - y_.low) / y_.scale() / 2 * kLast;
  const bool is_on_lattice = std::min(column, row) > -1 && std::max(column, row) < kLast + 1;
  if (!is_on_lattice) return projected_steps({x, x}, {y, y}, 1)[0];
  const double left = std::clamp(std::floor(column), 0.0, kLast - 1);
  const double below = std::clamp(std::floor(row), 0.0, kLast - 1);
  const Steps* corner = &lattice_[static_cast<std::size_t>(below * kLatticeSide + left)];
  const auto between = [&](double Steps::* which) {
    return std::lerp(
        std::lerp(corner[0].*which, corner[1].*which, column - left),
        std::lerp(corner[kLatticeSide].*which, corner[kLatticeSide + 1].*which, column - left),
        row - below);
  };
  return {between(&Steps::east), between(&Steps::skew), between(&Steps::north),
          between(&Steps::sine), between(&Steps::cosine)};
}

Point Ground::lengths_at(double x, double y) const {
  const Steps steps = steps_at(x, y);
  return {std::hypot(steps.east, steps.skew), steps.north};
}

double Ground::bearing_at(double x, double y) const {
  const Steps steps = steps_at(x, y);
  return std::atan2(steps.sine, steps.cosine);
}

SlopeAspect Ground::tilt(double along_x, double along_y, double x, double y) const {
  if (std::isnan(along_x) || !doubt_.empty()) return {NAN, NAN};
  const Steps steps = steps_at(x, y);
  const double northward = up_ * along_y / steps.north;
  const double eastward = (up_ * along_x - northward * steps.skew) / steps.east;
  // A square that overflows or vanishes changes no angle that matters, and hypot is slow.
  const double slope = std::atan(std::sqrt(eastward * eastward + northward * northward)) / kRadians;
  const double turn = std::atan2(-eastward * steps.cosine - northward * steps.sine,
                                 eastward * steps.sine - northward * steps.cosine) /
                          kRadians +
                      360;
  return {slope, slope > 0 ? turn - (turn >= 360 ? 360 : 0) : NAN};
}

}  // namespace inspan
