#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "draw/ticks.h"
#include "terrain/pictures/panels.h"

namespace inspan {
namespace {

// The eye is 30 degrees west of south, and 30 degrees above the level, far away.
constexpr double kSine = 0.5;
constexpr double kCosine = 0.8660254037844386;

/// Places are shares of the block: eastward, northward and upward, from 0 to 1.
struct Camera {
  [[nodiscard]] Point project(double east, double north, double high) const {
    const double x = east * ground.x;
    const double y = north * ground.y;
    return {origin.x + x * kCosine - y * kSine,
            origin.y - (x * kSine + y * kCosine) * kSine - high * relief * kCosine};
  }

  // In pixels.
  Point ground;
  double relief;
  Point origin;  ///< Of the nearest corner, at the bottom.
};

/// One column of the picture at twice its height, drawn from the front to the back. Each step along
/// the ground fills what it raises above all nearer ones.
void trace_column(const Camera& camera, double column, const Lattice& levels,
                  const std::vector<Colour>& colours, std::int32_t top,
                  std::vector<std::optional<Colour>>& pixels) {
  constexpr Colour kSouthWall = {150, 138, 124};
  constexpr Colour kWestWall = {182, 171, 157};
  constexpr double kStep = 0.5;  // Pixels.
  const double right = column - camera.origin.x;
  const double from_west = -right * kCosine / kSine;
  const double from_south = right * kSine / kCosine;
  const double nearest = std::max(from_west, from_south);
  const double furthest =
      std::min(from_west + camera.ground.x / kSine, from_south + camera.ground.y / kCosine);
  const auto row_of = [&](double depth, double level) {
    const double y = camera.origin.y - depth * kSine - level * camera.relief * kCosine;
    return std::clamp<std::ptrdiff_t>(std::lrint(2 * (y - top + 0.5)), 0, std::ssize(pixels));
  };
  std::ptrdiff_t horizon = std::ssize(pixels);
  bool is_on_ground = false;
  for (int step = 0; nearest + step * kStep <= furthest; ++step) {
    const double depth = nearest + step * kStep;
    const Point place{
        (right * kCosine + depth * kSine) / camera.ground.x * (levels.size.width - 1),
        (1 - (depth * kCosine - right * kSine) / camera.ground.y) * (levels.size.height - 1)};
    const double level = levels.between(place);
    const bool is_wall = !std::exchange(is_on_ground, !std::isnan(level));
    if (!is_on_ground) continue;
    if (is_wall) horizon = std::min(horizon, row_of(depth, 0));
    const Colour colour =
        is_wall ? (step == 0 && right < 0 ? kWestWall : kSouthWall)
                : colours[levels.index(static_cast<std::int32_t>(std::lrint(place.x)),
                                       static_cast<std::int32_t>(std::lrint(place.y)))];
    for (const std::ptrdiff_t row = row_of(depth, level); horizon > row;)
      pixels[static_cast<std::size_t>(--horizon)] = colour;
  }
}

/// From four samples in each pixel.
void draw_relief(Canvas& canvas, const Box& area, const Camera& camera, const Lattice& levels,
                 const std::vector<Colour>& colours, Job& job) {
  job.parallel_for(static_cast<std::size_t>(area.width), 32, [&](Range part) {
    std::array<std::vector<std::optional<Colour>>, 2> halves;
    for (std::size_t at = part.begin; at < part.end; ++at) {
      const std::int32_t x = area.x + static_cast<std::int32_t>(at);
      for (const std::size_t half : {0U, 1U}) {
        halves[half].assign(2 * static_cast<std::size_t>(area.height), std::nullopt);
        trace_column(camera, x + (half == 0 ? -0.25 : 0.25), levels, colours, area.y, halves[half]);
      }
      for (std::int32_t y = 0; y < area.height; ++y) {
        Colour mean{};
        double count = 0;
        for (std::size_t sample = 0; sample < 4; ++sample) {
          if (const auto& own = halves[sample % 2][2 * static_cast<std::size_t>(y) + sample / 2])
            mean = mixed(mean, *own, 1 / ++count);
        }
        canvas.blend(x, area.y + y, mean, count / 4);
      }
    }
  });
}

/// Ticks along an edge of the block, which point `out`. `apart` is the least gap between them.
/// Gives the width of their texts.
double draw_edge(Chart& chart, const Font& font, const Chart::Scale& scale, Point from, Point to,
                 Point out, double apart) {
  chart.canvas.draw_line(from, to, Chart::kInk, chart.pen(1));
  const auto [low, high] = std::minmax(scale.first, scale.last);
  const double most = std::clamp(std::hypot(to.x - from.x, to.y - from.y) / apart, 1.0, 6.0);
  const double step = round_step((high - low) / most);
  double widest = 0;
  for (const double value : multiples_between(step, low, high)) {
    const double share = (value - scale.first) / (scale.last - scale.first);
    const auto at = [&](double ems) {
      return Point{std::lerp(from.x, to.x, share) + out.x * ems * font.em(),
                   std::lerp(from.y, to.y, share) + out.y * ems * font.em()};
    };
    const std::string text = scale.text ? scale.text(value, step) : tick_text(value, step);
    chart.canvas.draw_line(at(0), at(0.45), Chart::kInk, chart.pen(1));
    font.write(chart.canvas, at(out.y == 0 ? 0.7 : 1.2), text, Chart::kInk,
               {.anchor = out.x < 0 ? 1 : 0.15});
    widest = std::max(widest, font.width_of(text));
  }
  return widest;
}

void draw_block_axes(Chart& chart, const Font& font, const Camera& camera, const Scene& scene) {
  const double em = font.em();
  const Point near = camera.project(0, 0, 0);
  const Point east = camera.project(1, 0, 0);
  const Point north = camera.project(0, 1, 0);
  const auto write_along = [&](const std::string& name, Point left, Point right, Point shift) {
    font.write(chart.canvas, {(left.x + right.x) / 2 + shift.x, (left.y + right.y) / 2 + shift.y},
               name, Chart::kInk, {0.5, std::atan2(left.y - right.y, right.x - left.x)});
  };
  const double south_width = draw_edge(chart, font, scene.across, near, east, {0.4, 0.9}, 6 * em);
  write_along(scene.across.name, near, east, {em, 2.8 * em + south_width / 4});
  const double west_width = draw_edge(chart, font, scene.up, near, north, {-0.8, 0.6}, 3 * em);
  const double clear = 2.5 * em + 0.65 * west_width;  // At a right angle to the edge.
  write_along(scene.up.name, north, near, {-0.65 * clear, 0.76 * clear});
  const Chart::Scale heights = scene.height_scale();
  const Point summit = camera.project(0, 1, 1);
  draw_edge(chart, font, heights, north, summit, {-1, 0}, 1.4 * em);
  font.write(chart.canvas, {summit.x, summit.y - 1.3 * em}, heights.name, Chart::kInk,
             {.anchor = std::min(1.0, 4 * em / font.width_of(heights.name))});
}

}  // namespace

void draw_view(Chart& chart, Box room, const Scene& scene, const MapPanel& panel, Job& job) {
  const Chart::Scale scale = scene.height_scale();
  const double rise = std::abs((scale.last - scale.first) * scene.ground.up());
  const double longer = std::max(scene.metres.x, scene.metres.y);
  // The heights then span from an eighth to a third of the longer side.
  const double factor = scene.sheet.exaggeration.value_or(round_step(longer / rise / 8));
  const Box area{room.x + chart.ems(5.5), room.y + chart.ems(4.5), room.width - chart.ems(9.5),
                 room.height - chart.ems(8)};
  const double width = scene.metres.x * kCosine + scene.metres.y * kSine;
  const double height =
      (scene.metres.x * kSine + scene.metres.y * kCosine) * kSine + factor * rise * kCosine;
  const double zoom = std::min(area.width / width, area.height / height);
  const Camera camera{{zoom * scene.metres.x, zoom * scene.metres.y},
                      zoom * factor * rise,
                      {area.x + (area.width - zoom * width) / 2 + zoom * scene.metres.y * kSine,
                       area.y + (area.height + zoom * height) / 2 - 1}};

  room.y += nearest_pixel((area.height - zoom * height) / 2);
  chart.draw_heading(room, panel.title + (scene.is_upright ? ", from the south-west" : ""));
  const std::string& doubt = scene.ground.doubt();
  const bool is_assumed =
      scene.height_unit.empty() || (scene.sheet.is_of_array && scene.ground.stated_across() == 0);
  if (!doubt.empty()) job.warn("the view's exaggeration is in doubt, as " + doubt);
  const Font font(std::max(8.0, 0.85 * chart.font.em()));
  const std::string note = doubt.empty() || scene.ground.stated_across() > 0
                               ? fmt::format("Vertical exaggeration {:g}×{}", factor,
                                             is_assumed ? ", if x and z have one unit" : "")
                               : "Vertical exaggeration unknown without the units";
  font.write(chart.canvas, {1.0 * room.x, room.y + 0.4 * font.em()}, font.within(note, room.width),
             Chart::kInk);

  Lattice levels = Scene::heights_of(
      *panel.model,
      scene.grid_for({nearest_pixel(1.5 * camera.ground.x), nearest_pixel(1.5 * camera.ground.y)}),
      job);
  const std::vector<Colour> colours = scene.colours_of(levels, false);
  for (double& level : levels.values)
    level = std::clamp((level - scale.first) / (scale.last - scale.first), 0.0, 1.0);
  const std::array floor = {camera.project(0, 0, 0), camera.project(1, 0, 0),
                            camera.project(1, 1, 0), camera.project(0, 1, 0)};
  chart.canvas.fill_convex(floor, {238, 238, 238});
  draw_relief(chart.canvas, area, camera, levels, colours, job);
  draw_block_axes(chart, font, camera, scene);
}

}  // namespace inspan
