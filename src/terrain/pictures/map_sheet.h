#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "terrain/polynomial/maps.h"

namespace inspan {

enum class MapTheme : std::uint8_t { height, residual, slope, aspect, view };

struct MapMarker {
  Point place;
  std::string name{};
};

/// A map of a model, or a view of it in three dimensions.
struct MapPanel {
  MapTheme theme;
  std::string title;
  const Model* model;
  /// On an upright grid. Empty for the model's own heights.
  std::function<Array(const Grid&)> values{};
  std::vector<MapMarker> markers{};
};

/// Panels whose models have the same axes, mask and units.
struct MapSheet {
  /// More points than this would hide the map.
  static constexpr std::size_t kMostMarkers = 1000;

  /// If there are several, each group's panels stand in a column.
  std::vector<std::vector<MapPanel>> groups{};
  /// Between points a surface may swing far beyond the data's heights, and is then cut off.
  Interval data_heights{-HUGE_VAL, HUGE_VAL};
  bool is_of_array = false;  ///< x and y count columns and rows, and north is unknown.
  bool is_grey = false;
  std::optional<Size> size{};
  std::optional<double> exaggeration{};
  std::optional<Extent> extent{};  ///< The models' own unless given.
};

constexpr const char* kExaggerationHelp = "Of the heights in the picture's 3-D view";

/// Of a list such as "slope,view". `known` are those that an operation draws.
std::vector<MapTheme> themes_named(std::string_view list, const std::vector<MapTheme>& known);
/// RGB.
Array draw_sheet(const MapSheet& sheet, Job& job);

}  // namespace inspan
