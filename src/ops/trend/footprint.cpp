#include "ops/trend/footprint.h"

#include <algorithm>
#include <cmath>

namespace inspan {

Footprint footprint_of(const Observations& data, std::size_t count, Job& job) {
  constexpr double kFinestFootprint = 512;
  constexpr double kPointsInFootprintCell = 6;
  const std::optional<Grid>& grid = data.source()->grid;
  const bool is_exact = grid && !grid->is_rotated();
  const double side = std::sqrt(static_cast<double>(count) / kPointsInFootprintCell);
  const auto cells = [&](std::size_t distinct) {
    return static_cast<std::size_t>(
        std::clamp(is_exact ? static_cast<double>(distinct) : side, 1.0, kFinestFootprint));
  };
  Footprint footprint(data.x, data.y, cells(data.distinct_x), cells(data.distinct_y));
  data.for_each({}, job, [&](const Batch& batch) {
    const Array values = as_float64(batch.values);
    const double* next = values.values<double>().data();
    if (batch.grid == nullptr) {
      for (std::size_t at = 0; at < values.size(); at += kPointWidth) {
        footprint.add(next[at], next[at + 1], next[at + 2]);
      }
      return;
    }
    for (std::size_t row = batch.rows.begin; row < batch.rows.end;
         ++row, next += batch.grid->columns) {
      for (std::size_t column = batch.columns.begin; column < batch.columns.end; ++column) {
        footprint.add(batch.grid->x_at(column), batch.grid->y_at(row), next[column]);
      }
    }
  });
  if (!is_exact) footprint.widen();
  return footprint;
}

}  // namespace inspan
