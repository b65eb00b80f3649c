#include "terrain/polynomial/maps.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

constexpr double kUsualCells = 500;
constexpr double kMaxCellsAlong = 1 << 20;

}  // namespace

Grid grid_over(Interval x, Interval y, std::optional<double> cell, const Model& model) {
  const double longer = std::max(x.high - x.low, y.high - y.low);
  const double side = cell.value_or(longer > 0 ? longer / (kUsualCells - 1) : 1);
  if (longer / side >= kMaxCellsAlong) {
    fail(ErrorCode::too_large, "a cell of {} makes {:.3g} along a side; the limit is {}", side,
         longer / side, kMaxCellsAlong);
  }
  // A cell in metres would still give a few, on a model of a continent.
  const bool is_in_degrees = model.units.plane == Units::Plane::degrees;
  const double extent = std::max(model.x.high - model.x.low, model.y.high - model.y.low);
  if (cell && extent > 0 && extent < side * (is_in_degrees && side >= 1 ? 4 : 1 - 1e-6)) {
    fail(ErrorCode::invalid_argument,
         "a cell of {} is too large for data that spans {:.4g}; it is in {}", side, extent,
         is_in_degrees ? "degrees, as x and y are, and 0.001 is about 100 m"
                       : "the units of x and y");
  }
  const auto cells = [&](Interval axis) {
    return static_cast<std::size_t>((axis.high - axis.low) / side + 1e-6) + 1;
  };
  return {cells(y),
          cells(x),
          {{x.low - side / 2, side, 0, y.high + side / 2, 0, -side}, model.crs},
          false,
          model.units.up};
}

Extent extent_of(const Model& model) {
  const Interval all{-HUGE_VAL, HUGE_VAL};
  const bool is_outlined = model.outline != nullptr || model.boundaries.empty();
  Extent extent = is_outlined ? Extent{model.x, model.y} : Extent{all, all};
  for (const auto& one : model.boundaries) {
    const double turn = one->turn_towards(model.x.origin());
    extent = {
        {std::max(extent.x.low, one->x.low + turn), std::min(extent.x.high, one->x.high + turn)},
        {std::max(extent.y.low, one->y.low), std::min(extent.y.high, one->y.high)}};
    if (extent.x.low > extent.x.high || extent.y.low > extent.y.high)
      fail(ErrorCode::bad_input, "the model has no value within {}", one->whereabouts());
  }
  return extent;
}

Grid grid_of(const Model& model, std::optional<double> cell) {
  const auto [x, y] = extent_of(model);
  return grid_over(x, y, cell, model);
}

SourcePtr heights_on(const Model& model, const Grid& grid) {
  return computed_grid(grid, [=](Range rows, Job& job) {
    Array all = model.on_rows(grid, rows, job);
    if (model.outline == nullptr && model.boundaries.empty()) return all;
    Buffer<double> masked(all.size());
    const double* from = all.values<double>().data();
    for (std::size_t row = rows.begin, at = 0; row < rows.end; ++row) {
      for (std::size_t column = 0; column < grid.columns; ++column, ++at) {
        masked[at] = model.covers(grid.x_at(column, row), grid.y_at(row, column)) ? from[at] : NAN;
      }
    }
    return std::move(masked).into_array(all.shape());
  });
}

SourcePtr beside_data(const Model& model, const SourcePtr& data, bool is_residual) {
  const Grid grid = data->grid.value_or(Grid());
  return computed_grid(grid, [=](Range rows, Job& job) {
    const Array given = as_float64(data->read_rows(rows, job));
    Buffer<double> result(given.size());
    std::ranges::transform(given.values<double>(), model.on_rows(grid, rows, job).values<double>(),
                           result.data(), [&](double height, double fitted) -> double {
                             if (!std::isfinite(height)) return NAN;
                             return is_residual ? height - fitted : fitted;
                           });
    return std::move(result).into_array(given.shape());
  });
}

}  // namespace inspan
