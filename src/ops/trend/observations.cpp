#include "ops/trend/observations.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer.h"
#include "schedule/storage.h"
#include "terrain/formats/crs.h"
#include "terrain/polynomial/model_tiles.h"

namespace inspan {
namespace {

constexpr double kLargestWeight = 1e100;

double checked_weight(double weight) {
  if (weight < 0 || weight > kLargestWeight) {
    fail(ErrorCode::bad_input, "a weight is {}; weights must be from 0 to 1e100", weight);
  }
  return std::isnan(weight) ? 0 : weight;
}

/// Scrambled, so that a fold follows no row or pattern of the data.
double kept(const Reweighting& reweighting, std::uint64_t index) {
  if (!reweighting.fold) return 1;
  for (int round = 0; round < 2; ++round) index = (index ^ index >> 31U) * 0x9E3779B97F4A7C15U;
  const bool is_in_fold = (index >> 32U) % Reweighting::kFolds == *reweighting.fold;
  return is_in_fold == reweighting.keeps_only_fold ? 1 : 0;
}

Array reweighed_strip(const Batch& strip, const Reweighting& reweighting, Job& job) {
  const Array heights = as_float64(strip.values);
  const Array fitted = reweighting.model != nullptr
                           ? reweighting.model->on_rows(*strip.grid, strip.rows, job)
                           : Array();
  Buffer<double> weights(heights.size(), 1);
  if (!strip.weights.empty()) std::ranges::copy(strip.weights.values<double>(), weights.data());
  const std::span<const double> given = heights.values<double>();
  for (std::size_t at = 0; at < weights.size(); ++at) {
    weights[at] *= kept(reweighting, strip.rows.begin * strip.grid->columns + at);
    if (fitted.empty() || weights[at] == 0 || !std::isfinite(given[at])) continue;
    weights[at] *= reweighting.factor(given[at] - fitted.values<double>()[at]);
  }
  return std::move(weights).into_array(heights.shape());
}

bool are_all_usable(const Array& points) {
  bool all = true;
  for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth))
    all = all && std::isfinite(row[2]) && row[3] > 0 && row[3] <= kLargestWeight;
  return all;
}

/// Leaves out those without a height or a weight. `first` counts the points before them.
Array usable_points(const Array& points, std::size_t first, const Reweighting& reweighting,
                    Job& job) {
  if (!reweighting.fold && reweighting.model == nullptr && are_all_usable(points)) return points;
  const Array fitted =
      reweighting.model != nullptr ? reweighting.model->at_points(points, job) : Array();
  const double* from = points.values<double>().data();
  Buffer<double> usable(points.size());
  std::size_t count = 0;
  for (std::size_t at = 0; at < points.shape()[0]; ++at, from += kPointWidth) {
    if (!std::isfinite(from[2])) continue;
    double weight = checked_weight(from[3]) * kept(reweighting, first + at);
    if (!fitted.empty() && weight > 0)
      weight *= reweighting.factor(from[2] - fitted.values<double>()[at]);
    if (weight == 0) continue;
    std::ranges::copy(std::array{from[0], from[1], from[2], weight},
                      &usable[kPointWidth * count++]);
  }
  return std::move(usable).into_array({count, kPointWidth});
}

void include(Interval& axis, double value) {
  axis = {std::min(axis.low, value), std::max(axis.high, value)};
}

template <class T>
void include_finite(Interval& range, std::span<const T> cells) {
  for (const T cell : cells) {
    if (std::isfinite(static_cast<double>(cell))) include(range, static_cast<double>(cell));
  }
}

}  // namespace

Cells Batch::cells(std::size_t row, Range part) const {
  const std::size_t first = (row - rows.begin) * grid->columns + part.begin;
  return {values.bytes().data() + first * size_of(values.dtype()), values.dtype(),
          weights.empty() ? nullptr : &weights.values<double>()[first], part.size()};
}

Observations::Observations(SourcePtr heights, SourcePtr weights, const Units& stated, Job& job)
    : units(stated), heights_(std::move(heights)), weights_(std::move(weights)) {
  const std::optional<Grid>& grid = heights_->grid;
  const Grid weighing = weights_ != nullptr ? weights_->grid.value_or(Grid()) : Grid();
  if (weights_ != nullptr &&
      (!grid || weighing.rows != grid->rows || weighing.columns != grid->columns)) {
    fail(ErrorCode::bad_input,
         "weights must be a grid of the data's own shape; for points, set weighted instead");
  }
  const auto is_placed = [](const Grid& one) {
    return one.place.transform != GridPlace().transform;
  };
  if (grid && is_placed(*grid) && is_placed(weighing) &&
      std::hypot(weighing.x_at(0) - grid->x_at(0), weighing.y_at(0) - grid->y_at(0)) >
          std::hypot(grid->place.transform[1], grid->place.transform[4]) / 2 + 1e-9) {
    fail(ErrorCode::bad_input, "the grid of weights lies elsewhere than the data");
  }
  if (const std::string& other = weighing.place.crs;
      grid && !other.empty() && !grid->place.crs.empty() && other != grid->place.crs &&
      !Crs(other).has_plane_of(Crs(grid->place.crs), grid->x_at(0), grid->y_at(0)))
    fail(ErrorCode::bad_input, "the grid of weights is in another CRS than the data");
  const ProfileScope scope(job.profiler(), "survey");
  grid && !grid->is_rotated() ? survey_grid(*grid, job) : survey_points(job);
  if (x.low > x.high) fail(ErrorCode::bad_input, "{}", kNoValidHeight);
  for (const Interval& axis : {x, y}) {
    if (axis.scale() > 1e-100 && std::abs(axis.low) + std::abs(axis.high) < 1e100) continue;
    fail(ErrorCode::bad_input, "the coordinates from {} to {} are beyond 1e100, or within 1e-100",
         axis.low, axis.high);
  }
  const bool may_be_degrees = x.low >= -360 && x.high <= 360 && y.low >= -90 && y.high <= 90;
  // A CRS may count in grads, and a raster's outer cells may lie beyond the poles.
  if (!may_be_degrees &&
      ((!grid && heights_->crs().empty()) || units.plane == Units::Plane::unknown))
    units.plane = Units::Plane::lengths;
  if (!grid && units.plane != Units::Plane::lengths && x.high - x.low > 180) join_across_seam(job);
  units.is_depth = units.is_depth && (grid || is_mostly_positive_);
}

/// Longitudes jump at 180 degrees, or at 0 if they run to 360.
void Observations::join_across_seam(Job& job) {
  constexpr double kWidestSurveyDegrees = 30;
  const Interval as_given = x;
  const double middle = as_given.low < 0 ? 180 : 0;
  middle_ = middle;
  x = {HUGE_VAL, -HUGE_VAL};
  survey_points(job);
  if (units.plane == Units::Plane::degrees && x.high - x.low <= 180) return;
  if (x.high - x.low < kWidestSurveyDegrees) {
    fail(ErrorCode::bad_input,
         "x looks like longitudes on both sides of {} degrees; set geographic (--geographic or "
         "--no-geographic)",
         middle);
  }
  middle_.reset();
  x = as_given;
}

void Observations::survey_grid(const Grid& grid, Job& job) {
  constexpr std::size_t kCellsSampled = 16384;
  const std::size_t step = 1 + grid.rows * grid.columns / kCellsSampled;
  for_each_strip(*heights_, job, [&](Range rows, const Array& strip) {
    visit_elements(strip, [&](auto values) {
      const auto is_data = [](auto value) { return std::isfinite(static_cast<double>(value)); };
      for (std::size_t row = rows.begin; row < rows.end; ++row) {
        const auto cells = values.subspan((row - rows.begin) * grid.columns, grid.columns);
        const auto first = std::ranges::find_if(cells, is_data);
        if (first == cells.end()) continue;
        const auto end = std::find_if(cells.rbegin(), cells.rend(), is_data).base();
        if (distinct_y == 0) base = static_cast<double>(*first);
        if (distinct_y++ % step == 0) include_finite(heights_seen_, cells);
        rows_ = {std::min(rows_.begin, row), row + 1};
        columns_ = {std::min(columns_.begin, static_cast<std::size_t>(first - cells.begin())),
                    std::max(columns_.end, static_cast<std::size_t>(end - cells.begin()))};
      }
    });
  });
  if (distinct_y == 0) return;
  distinct_x = columns_.size();
  for (const std::size_t column : {columns_.begin, columns_.end - 1}) include(x, grid.x_at(column));
  for (const std::size_t row : {rows_.begin, rows_.end - 1}) include(y, grid.y_at(row));
}

void Observations::survey_points(Job& job) {
  std::array<std::set<double>, 2> seen;
  double total = 0;
  for_each({}, job, [&](const Batch& batch) {
    for (auto row = batch.values.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
      if (seen[0].empty()) base = row[2];
      total += row[2];
      include(heights_seen_, row[2]);
      include(x, row[0]);
      include(y, row[1]);
      for (const std::size_t axis : {0U, 1U}) {
        if (seen[axis].size() <= kMaxDegree) seen[axis].insert(row[axis]);
      }
    }
  });
  is_mostly_positive_ = total > 0;
  distinct_x = seen[0].size();
  distinct_y = seen[1].size();
}

Array Observations::weights_of(Range rows, Job& job) const {
  if (weights_ == nullptr) return {};
  const Array given = as_float64(weights_->read_rows(rows, job));
  Buffer<double> weights(given.size());
  std::ranges::transform(given.values<double>(), weights.data(), checked_weight);
  return std::move(weights).into_array(given.shape());
}

void Observations::for_each_block(Job& job, const TerrainSource::TakePoints& take) const {
  const std::optional<Grid>& cells = heights_->grid;
  if (!cells && !middle_) return heights_->read_points(take, job);
  if (!cells) {
    return heights_->read_points(
        [&, middle = middle_.value_or(0)](const Array& points) {
          Buffer<double> turned(points.size());
          std::ranges::copy(points.values<double>(), turned.data());
          for (std::size_t at = 0; at < turned.size(); at += kPointWidth)
            turned[at] = longitude_near(turned[at], middle);
          take(std::move(turned).into_array(points.shape()));
        },
        job);
  }
  const Grid& grid = *cells;
  for_each_strip(*heights_, job, [&](Range rows, const Array& strip) {
    take(centres_of(grid, rows, strip, weights_of(rows, job)));
  });
}

void Observations::for_each(const Reweighting& reweighting, Job& job,
                            const std::function<void(const Batch&)>& take) const {
  const std::optional<Grid>& cells = heights_->grid;
  if (!cells || cells->is_rotated()) {
    std::size_t done = 0;
    return for_each_block(job, [&](const Array& points) {
      job.checkpoint();
      const Batch batch{.values = usable_points(points, done, reweighting, job)};
      done += points.shape()[0];
      if (!batch.values.empty()) take(batch);
    });
  }
  const Grid& grid = *cells;
  const std::size_t step = grid.strip_rows();
  for (std::size_t first = rows_.begin; first < rows_.end; first = (first / step + 1) * step) {
    job.checkpoint();
    const Range rows{first, std::min((first / step + 1) * step, rows_.end)};
    const auto known = strips_on_devices_.find(first);
    const bool is_known = known != strips_on_devices_.end();
    Batch strip{&grid, rows, columns_,
                is_known ? known->second : stored(heights_->read_rows(rows, job)),
                weights_of(rows, job)};
    if (reweighting.fold || reweighting.model != nullptr) {
      strip.weights = reweighed_strip(strip, reweighting, job);
    }
    take(strip);
    const std::size_t bytes = strip.values.bytes().size();
    if (is_known || bytes_kept_ + bytes > kMaxTerrainBytesKept ||
        !storage_of(strip.values)->has_been_on_device())
      continue;
    strips_on_devices_.emplace(first, strip.values);
    bytes_kept_ += bytes;
  }
}

/// With its neighbours, as a surface misses a step by as much on either side.
void Observations::look_at_worst_row(const Batch& strip, std::span<const double> misfits,
                                     double& worst) const {
  const auto greatest = std::ranges::max_element(misfits);
  if (*greatest < worst) return;
  worst = *greatest;
  const auto row = static_cast<std::size_t>(greatest - misfits.begin());
  const Range rows{row - std::min<std::size_t>(row, 1), std::min(row + 2, misfits.size())};
  visit_elements(rows_of(strip.values, rows),
                 [&](auto cells) { include_finite(heights_seen_, cells); });
}

double Observations::squared_misfit(const Model& model, const Reweighting& reweighting,
                                    Job& job) const {
  const ProfileScope scope(job.profiler(), "residual");
  double total = 0;
  double worst = 0;
  std::optional<ModelTiles> tiles;
  for_each(reweighting, job, [&](const Batch& batch) {
    // A part for each row or point, so that the sum's order is the same on any threads.
    std::vector<double> parts(batch.values.shape()[0]);
    if (batch.grid != nullptr) {
      if (!tiles) tiles.emplace(model, *batch.grid, batch.columns);
      tiles->for_each(
          batch.rows, job,
          [&](Range rows, Range columns, const double* fitted, std::size_t stride) {
            for (std::size_t row = rows.begin; row < rows.end; ++row, fitted += stride) {
              if (row + 2 < rows.end) prefetch(batch.cells(row + 2, columns));
              parts[row - batch.rows.begin] +=
                  misfit_of_cells(batch.cells(row, columns), model.base, fitted, job.simd());
            }
          });
    } else {
      const Array fitted = model.at_points(batch.values, job);
      const double* point = batch.values.values<double>().data();
      std::ranges::transform(fitted.values<double>(), parts.begin(), [&](double height) {
        const double* own = std::exchange(point, point + kPointWidth);
        return own[3] * (own[2] - height) * (own[2] - height);
      });
    }
    total += std::accumulate(parts.begin(), parts.end(), 0.0);
    if (batch.grid != nullptr) look_at_worst_row(batch, parts, worst);
  });
  return total;
}

}  // namespace inspan
