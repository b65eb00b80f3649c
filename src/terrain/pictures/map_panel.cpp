#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/boxes.h"
#include "core/text.h"
#include "draw/contours.h"
#include "draw/ticks.h"
#include "terrain/pictures/panels.h"

namespace inspan {
namespace {

/// Under the axes, in ems: for the scale bar, the notes and the north arrow.
constexpr double kFootHeight = 3.1;

struct Legend {
  Chart::Scale scale;
  Chart::Ramp ramp;
};

template <std::size_t Count>
Chart::Ramp ramp_along(const std::array<Colour, Count>& stops) {
  return [stops](double share) { return colour_along(stops, share); };
}

/// The greatest size among the values; or if a few stand far above the rest, a lesser one.
std::pair<double, const char*> reach_of(const Lattice& lattice) {
  std::vector<double> sizes;
  for (const double value : lattice.values) {
    if (!std::isnan(value)) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return {1, ""};
  const auto most = sizes.begin() + std::ssize(sizes) * 99 / 100;
  std::ranges::nth_element(sizes, most);
  const double greatest = *std::max_element(most, sizes.end());
  if (*most > 0 && greatest > 2 * *most) return {1.25 * *most, ", cut off"};
  return {greatest > 1e-200 ? greatest : 1, ""};
}

Legend legend_for(MapTheme theme, const Scene& scene, const Lattice& values) {
  if (theme == MapTheme::height)
    return {scene.height_scale(),
            [&](double share) { return scene.tint(share, scene.sheet.is_grey); }};
  if (theme == MapTheme::aspect) {
    const auto point_of_compass = [](double angle, double /*step*/) {
      constexpr std::array kPoints = {"N", "NE", "E", "SE", "S", "SW", "W", "NW", "N"};
      return fmt::format("{} {}", angle, kPoints.at(static_cast<std::size_t>(angle / 45)));
    };
    constexpr std::array<Colour, 5> kCircle = {
        {{95, 120, 200}, {105, 190, 140}, {245, 220, 110}, {220, 110, 125}, {95, 120, 200}}};
    return {{0, 360, "Aspect (°)", true, 45, point_of_compass}, ramp_along(kCircle)};
  }
  const auto [reach, note] = reach_of(values);
  if (theme == MapTheme::slope) {
    constexpr std::array<Colour, 4> kRising = {
        {{255, 250, 210}, {250, 200, 100}, {235, 115, 60}, {160, 35, 50}}};
    return {{0, std::min(reach, 90.0), std::string("Slope (°)") + note}, ramp_along(kRising)};
  }
  constexpr std::array<Colour, 5> kParting = {
      {{35, 85, 165}, {130, 180, 218}, {242, 240, 235}, {238, 155, 120}, {175, 35, 45}}};
  return {{-reach, reach, scene.with_height_unit("Residual") + note}, ramp_along(kParting)};
}

void paint(Canvas& canvas, const Box& area, const Lattice& values,
           const std::vector<Colour>& colours) {
  for (std::int32_t y = 0; y < area.height; ++y) {
    const std::int32_t row = y * values.size.height / area.height;
    for (std::int32_t x = 0; x < area.width; ++x)
      canvas.blend(area.x + x, area.y + y,
                   colours[values.index(x * values.size.width / area.width, row)], 1);
  }
}

bool is_in(const Box& area, Point place) {
  return place.x > area.x - 1 && place.y > area.y - 1 && place.x < area.x + area.width &&
         place.y < area.y + area.height;
}

/// The part of a line that lies in the area.
void draw_within(Canvas& canvas, const Box& area, Point from, Point to, double pen) {
  Interval part{0, 1};
  const auto cut = [&](double start, double end, double low, double high) {
    if (start == end) return void(part.high = start < low || start > high ? -1 : part.high);
    const double one = (low - start) / (end - start);
    const double other = (high - start) / (end - start);
    part = {std::max(part.low, std::min(one, other)), std::min(part.high, std::max(one, other))};
  };
  cut(from.x, to.x, area.x, area.x + area.width - 1);
  cut(from.y, to.y, area.y, area.y + area.height - 1);
  const auto at = [&](double share) {
    return Point{std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
  };
  if (part.low <= part.high) canvas.draw_line(at(part.low), at(part.high), Chart::kInk, pen);
}

void draw_boundaries(Chart& chart, const Box& area, const Scene& scene, const Model& model) {
  for (const auto& boundary : model.boundaries) {
    const double turn = boundary->turn_towards(model.x.origin());
    const auto place = [&](Point corner) {
      return Chart::place(area, scene.across, scene.up, corner.x + turn, corner.y);
    };
    for (const Polygon& polygon : boundary->polygons()) {
      for (const Ring& ring : polygon) {
        for (std::size_t at = 0; at < ring.size(); ++at)
          draw_within(chart.canvas, area, place(ring[at]), place(ring[(at + 1) % ring.size()]),
                      chart.pen(1.5));
      }
    }
  }
}

/// A name that would cover another is left out.
void draw_markers(Chart& chart, const Box& area, const Scene& scene, const MapPanel& panel) {
  constexpr std::size_t kMostNames = 60;
  const bool are_few = panel.markers.size() <= kMostNames;
  const Font font(std::max(8.0, 0.8 * chart.font.em()));
  std::vector<Box> names;
  for (const auto& [place, whole_name] : panel.markers) {
    const Point at =
        Chart::place(area, scene.across, scene.up, panel.model->own_x(place.x), place.y);
    if (!is_in(area, at)) continue;
    if (are_few) chart.canvas.fill_disc(at, chart.pen(4), kWhite);
    chart.canvas.fill_disc(at, chart.pen(are_few ? 2.8 : 1.3), Chart::kInk);
    if (!are_few || whole_name.empty()) continue;
    const std::string name = font.within(replace_all(whole_name, '\n', ' '), area.width / 3.0);
    const std::int32_t width = nearest_pixel(font.width_of(name));
    const std::int32_t right = nearest_pixel(at.x + chart.pen(7));
    const Box box{
        right + width < area.x + area.width ? right : nearest_pixel(at.x - chart.pen(7)) - width,
        nearest_pixel(at.y - font.em() / 2), width, nearest_pixel(font.em())};
    if (std::ranges::any_of(names,
                            [&](const Box& other) { return !is_empty(intersection(box, other)); }))
      continue;
    write_with_halo(chart.canvas, font, centre_of(names.emplace_back(box)), name, {.anchor = 0.5});
  }
}

/// True along x through the middle of the map.
void draw_scale_bar(Chart& chart, const Font& font, Point start, std::int32_t map_width,
                    const Scene& scene) {
  const bool is_on_ground = scene.ground.stated_across() > 0 ||
                            scene.sheet.groups[0][0].model->units.plane == Units::Plane::degrees;
  const bool is_in_feet = std::abs(scene.ground.stated_across() - metres_in("ft")) < 1e-3;
  const double wanted = scene.metres.x / 6;
  const char* unit =
      is_in_feet ? (wanted > metres_in("mi") ? "mi" : "ft") : (wanted > 500 ? "km" : "m");
  const double metres = is_on_ground ? metres_in(unit) : 1;
  const double length = round_step(wanted / metres);
  const std::int32_t pixels = nearest_pixel(length * metres / scene.metres.x * (map_width - 1));
  const Box bar{nearest_pixel(start.x), nearest_pixel(start.y) - chart.ems(0.2), pixels,
                chart.ems(0.45)};
  chart.canvas.fill({bar.x, bar.y, pixels / 2, bar.height}, Chart::kInk);
  chart.canvas.draw_box(bar, Chart::kInk, std::floor(chart.pen(1)));
  font.write(chart.canvas, {start.x + pixels + 0.4 * font.em(), start.y},
             fmt::format("{} {}", tick_text(length, length),
                         is_on_ground ? unit : (scene.sheet.is_of_array ? "cells" : "units of x")),
             Chart::kInk);
}

void draw_north_arrow(Chart& chart, Point centre, const Scene& scene) {
  const double bearing = scene.ground.bearing_at((scene.across.first + scene.across.last) / 2,
                                                 (scene.up.first + scene.up.last) / 2);
  if (std::isnan(bearing)) return;
  const auto at = [&](double right, double ahead) {  // In ems.
    return Point{
        centre.x + chart.font.em() * (right * std::cos(bearing) - ahead * std::sin(bearing)),
        centre.y - chart.font.em() * (right * std::sin(bearing) + ahead * std::cos(bearing))};
  };
  const std::array outline = {at(0, 0.55), at(-0.6, -1.5), at(0, -1.05), at(0.6, -1.5)};
  chart.canvas.fill_convex(std::span(outline).first(3), Chart::kInk);
  chart.canvas.draw_outline(outline, Chart::kInk, chart.pen(1));
  chart.write(at(0, 1.15), "N", 0.5);
}

/// Gives the note that says what they are.
std::string draw_map_contours(Chart& chart, const Box& area, const Scene& scene,
                              const Lattice& values, Interval range, bool is_residual) {
  // So that they lie some letters apart on an even slope.
  const double most = std::clamp(std::sqrt(area_of(area)) / chart.ems(1.8), 4.0, 20.0);
  const double step =
      round_step((range.high - range.low) / (is_residual ? std::min(most, 10.0) : most));
  std::vector<double> levels = multiples_between(step, range.low, range.high);
  // A residual is rough, and wanders about 0 wherever the fit is good.
  if (is_residual) std::erase(levels, 0.0);
  const std::int32_t reach = chart.ems(0.15 * values.size.width / area.width);
  draw_contours(chart, area, is_residual ? values.smoothed(reach) : values, levels, step);
  return fmt::format("Contours of {} every {}{}{}",
                     is_residual ? "the residual" : (scene.ground.up() < 0 ? "depth" : "height"),
                     tick_text(step, step), scene.height_unit.empty() ? "" : " ",
                     scene.height_unit);
}

}  // namespace

void draw_map(Chart& chart, Box room, const Scene& scene, const MapPanel& panel, Job& job) {
  // All maps leave the same room for their legends, and so have one scale.
  const std::int32_t legend_width =
      std::max(chart.ems(7.9), chart.colour_bar_width(scene.height_scale(), room.height));
  const std::int32_t heading = chart.ems(1.5);
  const Box space =
      chart.area_in({room.x, room.y + heading, room.width - legend_width + chart.ems(0.8),
                     room.height - heading - chart.ems(kFootHeight)},
                    scene.across, scene.up);
  Box area = space;
  area.width = std::clamp(nearest_pixel(space.height * scene.shape()), 2, space.width);
  area.height = std::clamp(nearest_pixel(area.width / scene.shape()), 2, space.height);
  area.x += (space.width - area.width) / 2;
  area.y += (space.height - area.height) / 2;
  const std::int32_t left = room.x + area.x - space.x;
  Box title{left, room.y + area.y - space.y, room.x + room.width - left, room.height};
  chart.draw_heading(title, panel.title);

  const Grid grid = scene.grid_for({area.width, area.height});
  const Lattice values = panel.values ? Scene::lattice_of(panel.values(grid))
                                      : Scene::heights_of(*panel.model, grid, job);
  const auto [scale, ramp] = legend_for(panel.theme, scene, values);
  std::vector<Colour> colours;
  if (panel.theme == MapTheme::height) colours = scene.colours_of(values, scene.sheet.is_grey);
  for (std::size_t at = colours.size(); at < values.values.size(); ++at) {
    const double share = (values.values[at] - scale.first) / (scale.last - scale.first);
    colours.push_back(std::isnan(share) ? kWhite : ramp(share));
  }
  paint(chart.canvas, area, values, colours);
  const bool is_residual = panel.theme == MapTheme::residual;
  const std::string contours = draw_map_contours(
      chart, area, scene,
      panel.values && !is_residual ? Scene::heights_of(*panel.model, grid, job) : values,
      is_residual ? Interval{scale.first, scale.last} : scene.heights, is_residual);
  draw_boundaries(chart, area, scene, *panel.model);
  draw_markers(chart, area, scene, panel);
  chart.draw_axes(area, scene.across, scene.up);
  chart.draw_colour_bar(area, scale, ramp);

  const double foot = area.y + area.height + chart.ems(4.1);
  const double arrow = area.x + area.width + chart.ems(4);
  const Font small(std::max(8.0, 0.85 * chart.font.em()));
  draw_scale_bar(chart, small, {1.0 * area.x, foot}, area.width, scene);
  if (!scene.sheet.is_of_array) draw_north_arrow(chart, {arrow, foot - chart.ems(1)}, scene);
  const std::string notes = contours + (scene.crs_name.empty() ? "" : ". " + scene.crs_name);
  // In a narrow panel they begin under the axis's numbers.
  const double start = small.width_of(notes) > room.x + room.width - area.x ? room.x : area.x;
  small.write(chart.canvas, {start, foot + chart.ems(1.4)},
              small.within(notes, room.x + room.width - start), Chart::kInk);
}

}  // namespace inspan
