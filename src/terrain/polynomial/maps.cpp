#include "terrain/polynomial/maps.h"

#include <algorithm>
#include <numbers>

#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

constexpr double kUsualCells = 500;
constexpr double kMaxCellsAlong = 1 << 20;
constexpr double kRadians = std::numbers::pi / 180;

}  // namespace

Grid grid_over(Interval x, Interval y, std::optional<double> cell, const std::string& crs) {
  const double longer = std::max(x.high - x.low, y.high - y.low);
  const double side = cell.value_or(longer > 0 ? longer / (kUsualCells - 1) : 1);
  if (longer / side >= kMaxCellsAlong) {
    fail(ErrorCode::too_large, "a cell of {} makes {:.3g} along a side; the limit is {}", side,
         longer / side, kMaxCellsAlong);
  }
  const auto cells = [&](Interval axis) {
    return static_cast<std::size_t>((axis.high - axis.low) / side + 1e-6) + 1;
  };
  return {cells(y), cells(x), {{x.low - side / 2, side, 0, y.high + side / 2, 0, -side}, crs}};
}

Footprint::Footprint(Interval x, Interval y, std::size_t columns, std::size_t rows)
    : x_(x), y_(y), columns_(columns), rows_(rows), is_covered_(rows * columns, false) {}

void Footprint::add(double x, double y, double z) {
  if (!std::isfinite(z)) return;
  is_covered_[cell_at(x, y)] = true;
  heights = {std::min(heights.low, z), std::max(heights.high, z)};
}

void Footprint::widen() {
  const std::vector<bool> before = is_covered_;
  for (std::size_t cell = 0; cell < before.size(); ++cell) {
    const std::size_t row = cell / columns_;
    const std::size_t column = cell % columns_;
    const std::array sides = {
        row == 0 || before[cell - columns_], row + 1 == rows_ || before[cell + columns_],
        column == 0 || before[cell - 1], column + 1 == columns_ || before[cell + 1]};
    if (std::ranges::count(sides, true) >= 3) is_covered_[cell] = true;
  }
}

std::size_t Footprint::cell_at(double x, double y) const {
  const auto along = [](double value, Interval axis, std::size_t cells) {
    const double last = static_cast<double>(cells - 1);
    return static_cast<std::size_t>(
        std::clamp((value - axis.low) / axis.scale() / 2 * last + 0.5, 0.0, last));
  };
  return along(y, y_, rows_) * columns_ + along(x, x_, columns_);
}

bool Footprint::covers(double x, double y) const {
  const auto holds = [](Interval axis, double value) {
    const double slack = 1e-6 * (axis.high - axis.low) + 1e-14 * std::abs(value);
    return axis.low - slack <= value && value <= axis.high + slack;
  };
  return holds(x_, x) && holds(y_, y) && is_covered_[cell_at(x, y)];
}

SourcePtr heights_on(const Model& model, const Grid& grid,
                     const std::optional<Footprint>& footprint) {
  return computed_grid(grid, [=](Range rows, Job& job) {
    Array all = model.on_rows(grid, rows, job);
    if (!footprint) return all;
    Buffer<double> masked(all.size());
    const double* from = all.values<double>().data();
    for (std::size_t row = rows.begin, at = 0; row < rows.end; ++row) {
      for (std::size_t column = 0; column < grid.columns; ++column, ++at) {
        masked[at] =
            footprint->covers(grid.x_at(column, row), grid.y_at(row, column)) ? from[at] : NAN;
      }
    }
    return std::move(masked).into_array(all.shape());
  });
}

SourcePtr beside_data(const Model& model, const SourcePtr& data, bool is_residual) {
  const std::optional<Grid>& cells = data->grid;
  if (!cells) {
    return computed_points([=](const TerrainSource::TakePoints& take, Job& job) {
      data->read_points(
          [&](const Array& points) {
            const Array fitted = model.at_points(points, job);
            Buffer<double> rest(points.size());
            std::ranges::copy(points.values<double>(), rest.data());
            for (std::size_t at = 0; at < fitted.size(); ++at)
              rest[at * kPointWidth + 2] -= fitted.values<double>()[at];
            take(std::move(rest).into_array(points.shape()));
          },
          job);
    });
  }
  return computed_grid(*cells, [=, grid = *cells](Range rows, Job& job) {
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

SlopeAspect slope_aspect_of(double along_x, double along_y, std::optional<double> latitude) {
  if (latitude) {
    // WGS 84's radii of curvature across and along the meridian.
    constexpr double kEquator = 6378137;
    constexpr double kEccentricitySquared = 0.00669437999014;
    const double stretch = 1 - kEccentricitySquared * std::pow(std::sin(*latitude * kRadians), 2);
    const double across = kEquator / std::sqrt(stretch);
    along_x /= across * std::cos(*latitude * kRadians) * kRadians;
    along_y /= across * (1 - kEccentricitySquared) / stretch * kRadians;
  }
  // A square that overflows or vanishes changes no angle that matters, and hypot is slow.
  const double slope = std::atan(std::sqrt(along_x * along_x + along_y * along_y)) / kRadians;
  const double turn = std::atan2(-along_x, -along_y) / kRadians + 360;
  return {slope, slope > 0 ? turn - (turn >= 360 ? 360 : 0) : NAN};
}

bool is_geographic(const std::string& crs) {
  const std::size_t geographic = crs.find("GEOG");
  return geographic != std::string::npos && geographic < crs.find("PROJ");
}

}  // namespace inspan
