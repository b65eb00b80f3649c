#include "ops/trend/pictures.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.h"
#include "draw/picture_size.h"
#include "ops/trend/residuals.h"
#include "ops/trend/survey.h"
#include "terrain/gridding.h"
#include "terrain/pictures/scene.h"

namespace inspan {
namespace {

std::string degree_of(const TrendFit& fit) {
  const bool is_total = fit.terms < (fit.degree_x + 1) * (fit.degree_y + 1);
  if (fit.degree_x != fit.degree_y)
    return fmt::format("degree {} × {}", fit.degree_x, fit.degree_y);
  return fmt::format("{}degree {}", is_total ? "total " : "", fit.degree_x);
}

std::string title_of(std::string_view what, const Fit& fit, const std::string& unit) {
  return fmt::format("{} of {}, RMS {:.4g}{}{}", what, degree_of(fit.figures), fit.figures.rms,
                     unit.empty() ? "" : " ", unit);
}

std::vector<MapMarker> markers_of(const TerrainSource& points, Job& job) {
  std::vector<MapMarker> markers;
  points.read_points(
      [&](const Array& block) {
        for (auto row = block.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
          if (std::isfinite(row[2]) && row[3] > 0) markers.push_back({{row[0], row[1]}});
        }
      },
      job);
  return markers;
}

MapPanel residual_panel(const Fit& fit, const SourcePtr& data, const std::string& unit, Job& job) {
  MapPanel panel{MapTheme::residual, title_of("Residual", fit, unit), &fit.model};
  panel.values = [&, residual = residual_of(fit.model, data, std::nullopt)](const Grid& grid) {
    if (residual->grid) return resampled(*residual, grid, job);
    return gridded(*residual, grid, fit.model, job)->read_rows({0, grid.rows}, job);
  };
  if (!data->grid && fit.count <= MapSheet::kMostMarkers) panel.markers = markers_of(*data, job);
  return panel;
}

}  // namespace

std::vector<MapTheme> trend_themes(const TrendParameters& parameters, bool has_data,
                                   std::size_t fits) {
  check_picture_size(parameters.picture_size);
  std::vector themes = {MapTheme::height, MapTheme::residual, MapTheme::view};
  if (parameters.maps) {
    themes = themes_named(*parameters.maps, themes);
  } else if (!has_data || fits > 1) {
    std::erase(themes, MapTheme::residual);
  }
  if (!has_data && std::ranges::count(themes, MapTheme::residual) > 0)
    fail(ErrorCode::invalid_argument, "a map of the residual needs the data, not its sums");
  return themes;
}

Array picture_of(const std::vector<Fit>& fits, const Observations* data,
                 const TrendParameters& parameters, Job& job) {
  MapSheet sheet{.is_grey = parameters.style == "grey",
                 .size = parameters.picture_size,
                 .exaggeration = parameters.exaggeration};
  const SourcePtr source = data != nullptr ? data->source() : nullptr;
  if (data != nullptr) {
    sheet.data_heights = height_range_of(*data, job);
    const std::optional<Grid>& grid = source->grid;
    sheet.is_of_array = grid && grid->place.transform == GridPlace().transform;
  }
  const std::vector<MapTheme> themes = trend_themes(parameters, data != nullptr, fits.size());
  const std::string unit = unit_symbol(Ground(fits[0].model).stated_up());
  for (const Fit& fit : fits) {
    std::vector<MapPanel>& panels = sheet.groups.emplace_back();
    for (const MapTheme theme : themes) {
      if (theme == MapTheme::residual && source != nullptr) {
        panels.push_back(residual_panel(fit, source, unit, job));
      } else if (theme == MapTheme::view) {
        panels.push_back({theme, "Trend of " + degree_of(fit.figures), &fit.model});
      } else {
        panels.push_back({theme, title_of("Trend", fit, unit), &fit.model});
      }
    }
  }
  return draw_sheet(sheet, job);
}

}  // namespace inspan
