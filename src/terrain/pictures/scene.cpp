#include "terrain/pictures/scene.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "draw/ticks.h"
#include "terrain/polynomial/maps.h"

namespace inspan {
namespace {

/// A strip is shown with empty ground beside it.
constexpr double kMostOblong = 4;

std::string named_with(std::string_view word, const std::string& unit) {
  return unit.empty() ? std::string(word) : fmt::format("{} ({})", word, unit);
}

Chart::Scale angle_scale(Interval axis, const char* name, const char* below, const char* above) {
  return {
      .first = axis.low, .last = axis.high, .name = name, .text = [=](double value, double step) {
        const double angle = std::abs(value) > 180 ? longitude_near(value, 0) : value;
        const std::string number = tick_text(std::abs(angle), step);
        return number + "°" + (number == "0" ? "" : (angle < 0 ? below : above));
      }};
}

void widen(Interval& axis, double length) {
  if (axis.high - axis.low < length)
    axis = {axis.origin() - length / 2, axis.origin() + length / 2};
}

}  // namespace

std::string unit_symbol(double metres) {
  for (const char* symbol :
       {"m", "ft", "km", "cm", "mm", "dm", "mi", "fathoms", "US survey feet"}) {
    if (std::abs(metres_in(symbol) - metres) < 1e-9) return symbol;
  }
  return metres > 0 ? fmt::format("{:.6g} m", metres) : "";
}

Scene::Scene(const MapSheet& of, Job& job) : sheet(of), ground(*of.groups[0][0].model) {
  const Model& model = *sheet.groups[0][0].model;
  auto [x, y] = sheet.extent ? *sheet.extent : extent_of(model);
  if (!model.boundaries.empty()) {  // So that its line is clear of the frame.
    widen(x, 2.06 * x.scale());
    widen(y, 2.06 * y.scale());
  }
  Point step = ground.lengths_at(x.origin(), y.origin());
  if (!std::isnormal(step.x) || !std::isnormal(step.y)) step = {1, 1};
  const double longer = std::max((x.high - x.low) * step.x, (y.high - y.low) * step.y);
  widen(x, (longer > 0 ? longer / kMostOblong : step.x) / step.x);
  widen(y, (longer > 0 ? longer / kMostOblong : step.y) / step.y);
  metres = {(x.high - x.low) * step.x, (y.high - y.low) * step.y};

  const std::string unit = unit_symbol(ground.stated_across());
  const std::optional<Crs> crs = model.crs.empty() ? std::nullopt : std::optional(Crs(model.crs));
  const bool is_mirrored = ground.is_mirrored_at(x.origin(), y.origin());
  is_upright = !is_mirrored && std::cos(ground.bearing_at(x.origin(), y.origin())) > 0.7;
  if (sheet.is_of_array) {
    across = {x.low, x.high, "Column"};
    up = {y.high, y.low, "Row"};
  } else if (model.units.plane != Units::Plane::degrees) {
    across = {x.low, x.high, named_with(crs && is_upright ? "Easting" : "x", unit)};
    up = {y.low, y.high, named_with(crs && is_upright ? "Northing" : "y", unit)};
    if (is_mirrored) std::swap(across.first, across.last);
  } else if (crs && std::abs(crs->radians * 200 / std::numbers::pi - 1) < 1e-6) {
    across = {x.low, x.high, "Longitude (grads)"};
    up = {y.low, y.high, "Latitude (grads)"};
  } else {
    across = angle_scale(x, "Longitude", "W", "E");
    up = angle_scale(y, "Latitude", "S", "N");
  }
  height_unit = unit_symbol(ground.stated_up());
  if (crs) crs_name = crs->title();
  if (crs_name == "unknown" || crs_name == "unnamed") crs_name.clear();

  Interval own{HUGE_VAL, -HUGE_VAL};
  for (const std::vector<MapPanel>& group : sheet.groups) {
    for (const double height : heights_of(*group[0].model, grid_for({400, 400}), job).values) {
      if (std::isfinite(height)) own = {std::min(own.low, height), std::max(own.high, height)};
    }
  }
  // Even a plane through the data overshoots them a little, and is shown whole.
  const auto [lowest, highest] = sheet.data_heights;
  const double slack = 0.25 * (highest - lowest);
  heights = {own.low < lowest - slack ? lowest : own.low,
             own.high > highest + slack ? highest : own.high};
  is_cut_off = heights.low > own.low || heights.high < own.high;
  if (heights.low > heights.high) heights = {0, 0};
  if (heights.high - heights.low <= 1e-9 * std::abs(heights.high))
    widen(heights, std::max(2.0, 1e-3 * std::abs(heights.high)));
}

Grid Scene::grid_for(Size pixels) const {
  constexpr double kMostPlaces = 2400;
  const double share = std::min(1.0, kMostPlaces / std::max(pixels.width, pixels.height));
  const double columns = std::max(2.0, std::round(pixels.width * share));
  const double rows = std::max(2.0, std::round(pixels.height * share));
  const double right = (across.last - across.first) / (columns - 1);
  const double down = (up.first - up.last) / (rows - 1);
  return {static_cast<std::size_t>(rows),
          static_cast<std::size_t>(columns),
          {{across.first - right / 2, right, 0, up.last - down / 2, 0, down}}};
}

Lattice Scene::lattice_of(const Array& values) {
  const std::span<const double> numbers = values.values<double>();
  Lattice lattice{
      {static_cast<std::int32_t>(values.shape()[1]), static_cast<std::int32_t>(values.shape()[0])},
      {numbers.begin(), numbers.end()}};
  std::ranges::replace_if(lattice.values, [](double value) { return std::isinf(value); }, NAN);
  return lattice;
}

Lattice Scene::heights_of(const Model& model, const Grid& grid, Job& job) {
  return lattice_of(heights_on(model, grid)->read_rows({0, grid.rows}, job));
}

Colour Scene::tint(double share, bool is_grey) const {
  constexpr std::array<Colour, 2> kGreys = {{{30, 30, 30}, {240, 240, 240}}};
  constexpr std::array<Colour, 6> kLand = {{{70, 140, 95},
                                            {140, 185, 115},
                                            {222, 218, 150},
                                            {212, 172, 110},
                                            {178, 132, 104},
                                            {240, 232, 226}}};
  constexpr std::array<Colour, 3> kSea = {{{35, 75, 145}, {95, 165, 210}, {215, 238, 245}}};
  if (is_grey) return colour_along(kGreys, share);
  const bool is_under_water =
      ground.up() < 0 || std::min(heights.high, sheet.data_heights.high) < 0;
  return is_under_water ? colour_along(kSea, share) : colour_along(kLand, share);
}

Chart::Scale Scene::height_scale() const {
  const bool is_depth = ground.up() < 0;
  return {is_depth ? heights.high : heights.low, is_depth ? heights.low : heights.high,
          with_height_unit(is_depth ? "Depth" : "Height") + (is_cut_off ? ", cut off" : "")};
}

std::string Scene::with_height_unit(std::string_view word) const {
  return named_with(word, height_unit);
}

std::vector<Colour> Scene::colours_of(const Lattice& surface, bool is_grey) const {
  constexpr double kRelief =
      0.25;  // The light falls as if the heights spanned this share of a side.
  const Chart::Scale scale = height_scale();
  const double steepness = kRelief * std::max(surface.size.width, surface.size.height);
  const auto share_at = [&](std::int32_t x, std::int32_t y) {
    return std::clamp((surface.at(x, y) - scale.first) / (scale.last - scale.first), 0.0, 1.0);
  };
  std::vector<Colour> colours(surface.values.size(), kWhite);
  for (std::int32_t y = 0; y < surface.size.height; ++y) {
    for (std::int32_t x = 0; x < surface.size.width; ++x) {
      const double share = share_at(x, y);
      if (std::isnan(share)) continue;
      Colour& colour = colours[surface.index(x, y)] = tint(share, is_grey);
      if (is_grey) continue;
      const auto rise = [&](double before, double after) {
        if (std::isnan(after)) return std::isnan(before) ? 0 : steepness * (share - before);
        return steepness * (after - share);
      };
      const double right = rise(share_at(x - 1, y), share_at(x + 1, y));
      const double lower = rise(share_at(x, y - 1), share_at(x, y + 1));
      // 0 on the level, which so has the legend's colour.
      const double light =
          (0.5 * (right + lower) + 0.707) / std::sqrt(right * right + lower * lower + 1) - 0.707;
      colour = mixed(colour, light > 0 ? kWhite : Colour{20, 20, 30},
                     std::min(0.55 * std::abs(light), 0.5));
    }
  }
  return colours;
}

}  // namespace inspan
