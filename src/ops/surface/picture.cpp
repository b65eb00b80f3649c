#include "ops/surface/picture.h"

#include <algorithm>

namespace inspan {
namespace {

/// Around the centres of its cells, as far as the model has values there.
Extent extent_on(const Grid& grid, const Model& model) {
  Extent own{{HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, -HUGE_VAL}};
  const double turn = model.own_x(grid.x_at(grid.columns / 2)) - grid.x_at(grid.columns / 2);
  for (const std::size_t row : {std::size_t{0}, grid.rows - 1}) {
    for (const std::size_t column : {std::size_t{0}, grid.columns - 1}) {
      const double x = grid.x_at(column, row) + turn;
      const double y = grid.y_at(row, column);
      own = {{std::min(own.x.low, x), std::max(own.x.high, x)},
             {std::min(own.y.low, y), std::max(own.y.high, y)}};
    }
  }
  if (model.outline == nullptr && model.boundaries.empty()) return own;
  const auto [x, y] = extent_of(model);
  const Extent both{{std::max(own.x.low, x.low), std::min(own.x.high, x.high)},
                    {std::max(own.y.low, y.low), std::min(own.y.high, y.high)}};
  return both.x.low < both.x.high && both.y.low < both.y.high ? both : own;
}

}  // namespace

Array surface_picture(const Evaluator& evaluator, const std::optional<Grid>& part,
                      const std::vector<MapMarker>& markers, const SurfaceParameters& parameters,
                      Job& job) {
  const Model& model = evaluator.model;
  std::vector themes = {MapTheme::height, MapTheme::slope, MapTheme::aspect, MapTheme::view};
  if (parameters.maps) {
    themes = themes_named(*parameters.maps, themes);
  } else if (!evaluator.ground.doubt().empty()) {
    themes = {MapTheme::height, MapTheme::view};
    job.warn("there are no maps of slope and aspect, as " + evaluator.ground.doubt());
  }
  MapSheet sheet{.size = parameters.picture_size, .exaggeration = parameters.exaggeration};
  if (part) sheet.extent = extent_on(*part, model);
  std::vector<MapPanel>& panels = sheet.groups.emplace_back();
  for (const MapTheme theme : themes) {
    if (theme != MapTheme::slope && theme != MapTheme::aspect) {
      const char* title =
          theme == MapTheme::view ? "View" : (model.units.is_depth ? "Depth" : "Height");
      panels.push_back({theme, title, &model, {}, markers});
      continue;
    }
    const auto which = theme == MapTheme::slope ? &SlopeAspect::slope : &SlopeAspect::aspect;
    const auto values = [&, which](const Grid& grid) {
      return evaluator.tilts_on(grid, which)->read_rows({0, grid.rows}, job);
    };
    panels.push_back({theme, theme == MapTheme::slope ? "Slope" : "Aspect: the way down", &model,
                      values, markers});
  }
  return draw_sheet(sheet, job);
}

}  // namespace inspan
