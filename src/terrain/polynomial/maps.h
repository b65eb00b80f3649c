#pragma once

#include <optional>

#include "terrain/polynomial/model.h"

// Grids and points that are made from a model, a strip at a time.

namespace inspan {

/// North up, with cell centres from (x.low, y.high) on. Without `cell`, 500 along the longer side.
/// It has the model's CRS.
Grid grid_over(Interval x, Interval y, std::optional<double> cell, const Model& model);

/// Where the model has values: its axes, or as much as its boundaries enclose.
struct Extent {
  Interval x;
  Interval y;
};
/// Throws if a boundary lies elsewhere.
Extent extent_of(const Model& model);
/// grid_over that.
Grid grid_of(const Model& model, std::optional<double> cell);

/// NaN where the model does not cover it.
SourcePtr heights_on(const Model& model, const Grid& grid);
/// The model on the data's own grid, with its holes; or the data less the model.
SourcePtr beside_data(const Model& model, const SourcePtr& data, bool is_residual);

}  // namespace inspan
