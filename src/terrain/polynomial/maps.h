#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "terrain/polynomial/model.h"

// Grids and points that are made from a model, a strip at a time.

namespace inspan {

/// North up, with cell centres from (x.low, y.high) on. Without `cell`, 500 along the longer side.
Grid grid_over(Interval x, Interval y, std::optional<double> cell, const std::string& crs);

/// Roughly where the data is, on a coarse grid.
class Footprint {
 public:
  /// Everything within the axes.
  Footprint(Interval x, Interval y) : x_(x), y_(y) {}
  /// Nothing yet, on a grid of so many cells.
  Footprint(Interval x, Interval y, std::size_t columns, std::size_t rows);

  /// Unless z is no data.
  void add(double x, double y, double z);
  /// Scattered points leave some cells empty by chance: those with data on most sides are filled.
  void widen();

  [[nodiscard]] bool covers(double x, double y) const;

  Interval heights{HUGE_VAL, -HUGE_VAL};  ///< Of the data, if it was seen.

 private:
  [[nodiscard]] std::size_t cell_at(double x, double y) const;

  Interval x_;
  Interval y_;
  std::size_t columns_ = 1;
  std::size_t rows_ = 1;
  std::vector<bool> is_covered_ = {true};
};

/// NaN outside the footprint, if there is one.
SourcePtr heights_on(const Model& model, const Grid& grid,
                     const std::optional<Footprint>& footprint);
/// The model on the data's own grid, with its holes; or the data less the model, also for points.
SourcePtr beside_data(const Model& model, const SourcePtr& data, bool is_residual);

/// In degrees. The aspect is the way down, clockwise from the y axis; NaN on the level.
struct SlopeAspect {
  double slope;
  double aspect;
};
/// From the changes for a unit of x and y, which are degrees on the earth if there is a latitude.
SlopeAspect slope_aspect_of(double along_x, double along_y, std::optional<double> latitude);
bool is_geographic(const std::string& crs);

}  // namespace inspan
