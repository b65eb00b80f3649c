#include "terrain/pictures/map_sheet.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/pictures/panels.h"

namespace inspan {
namespace {

// In the order of MapTheme.
constexpr std::array<std::string_view, 5> kThemeNames = {"height", "residual", "slope", "aspect",
                                                         "view"};

/// With its letters at their usual size, around a map of that shape.
Size usual_panel(double shape) {
  constexpr double kMapSide = 560;
  constexpr Size kSurroundings = {250, 190};
  const double root = std::sqrt(std::clamp(shape, 0.5, 2.5));
  return {nearest_pixel(kMapSide * root) + kSurroundings.width,
          nearest_pixel(kMapSide / root) + kSurroundings.height};
}

/// How many blocks stand in a row. They are to be large on a sheet of the wanted shape, or else on
/// one that is a little wider than high and has few gaps.
std::int32_t blocks_in_row(std::int32_t count, Size block, std::optional<Size> wanted) {
  const bool has_shape = wanted && wanted->width > 0 && wanted->height > 0;
  const Size shape = has_shape ? *wanted : Size{8, 5};
  std::int32_t best = 1;
  double largest = 0;
  for (std::int32_t columns = 1; columns <= count; ++columns) {
    const std::int32_t rows = (count + columns - 1) / columns;
    double zoom = std::min(1.0 * shape.width / (columns * block.width),
                           1.0 * shape.height / (rows * block.height));
    if (!has_shape) zoom *= std::pow(1.0 * count / (rows * columns), 2);
    if (zoom > largest) best = columns;
    largest = std::max(largest, zoom);
  }
  return best;
}

}  // namespace

std::vector<MapTheme> themes_named(std::string_view list, const std::vector<MapTheme>& known) {
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const MapTheme theme : known)
    names.emplace_back(kThemeNames.at(static_cast<std::size_t>(theme)));
  std::vector<MapTheme> themes;
  for (const std::string_view name : split(list, ',')) {
    const auto at =
        static_cast<std::size_t>(std::ranges::find(names, lower_case(name)) - names.begin());
    if (at == names.size() || std::ranges::count(themes, known[at]) > 0) {
      fail(ErrorCode::invalid_argument, "maps must be some of {}, each once, not {}",
           join(names, ", "), quote(list));
    }
    themes.push_back(known[at]);
  }
  return themes;
}

Array draw_sheet(const MapSheet& sheet, Job& job) {
  constexpr double kWidestUsual = 4096;
  const ProfileScope scope(job.profiler(), "picture");
  const Scene scene(sheet, job);
  const bool is_sweep = sheet.groups.size() > 1;
  const auto in_group = static_cast<std::int32_t>(sheet.groups[0].size());
  const std::int32_t blocks = is_sweep ? static_cast<std::int32_t>(sheet.groups.size()) : in_group;
  const std::int32_t stacked = is_sweep ? in_group : 1;
  const Size panel = usual_panel(scene.shape());
  const std::int32_t columns =
      blocks_in_row(blocks, {panel.width, panel.height * stacked}, sheet.size);
  const std::int32_t rows = (blocks + columns - 1) / columns * stacked;
  const Size usual{columns * panel.width, rows * panel.height};
  std::optional<Size> wanted = sheet.size;
  if (const double shrink = kWidestUsual / std::max(usual.width, usual.height);
      shrink < 1 && wanted.value_or(Size()) == Size())
    wanted = Size{nearest_pixel(usual.width * shrink), nearest_pixel(usual.height * shrink)};

  Chart chart(wanted, usual);
  const auto [width, height] = chart.canvas.size();
  // Below this, the axes and the legend would leave a map no room.
  const Size least{chart.ems(20), chart.ems(17)};
  if (width / columns < least.width || height / rows < least.height) {
    fail(ErrorCode::invalid_argument,
         "a picture of {}x{} is too small for {} maps; give a picture_size of {}x{} or more, or "
         "fewer maps",
         width, height, blocks * stacked, columns * least.width, rows * least.height);
  }
  const std::int32_t margin = chart.ems(0.8);
  std::int32_t at = 0;
  for (const std::vector<MapPanel>& group : sheet.groups) {
    for (const MapPanel& own : group) {
      job.checkpoint();
      const std::int32_t block = at / stacked;
      const std::int32_t row = block / columns * stacked + at++ % stacked;
      const Box room{block % columns * width / columns + margin, row * height / rows + margin,
                     width / columns - 2 * margin, height / rows - 2 * margin};
      (own.theme == MapTheme::view ? draw_view : draw_map)(chart, room, scene, own, job);
    }
  }
  return std::move(chart.canvas).finish();
}

}  // namespace inspan
