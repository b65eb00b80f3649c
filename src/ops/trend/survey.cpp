#include "ops/trend/survey.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/fail.h"

namespace inspan {

namespace {

/// Calls `take` with each row of a grid that holds data, its cells within the data's columns, and
/// its number.
template <class Take>
void for_each_row(const Batch& strip, const Take& take) {
  visit_elements(strip.values, [&](auto values) {
    if constexpr (std::is_floating_point_v<typename decltype(values)::value_type>) {
      for (std::size_t row = strip.rows.begin; row < strip.rows.end; ++row)
        take(values.subspan((row - strip.rows.begin) * strip.grid->columns + strip.columns.begin,
                            strip.columns.size()),
             row);
    }
  });
}

template <class Take>
void for_each_height(const Observations& data, Job& job, const Take& take) {
  data.for_each({}, job, [&](const Batch& batch) {
    if (batch.grid == nullptr) {
      const std::span<const double> numbers = batch.values.values<double>();
      for (std::size_t at = 2; at < numbers.size(); at += kPointWidth) take(numbers[at]);
      return;
    }
    for_each_row(batch, [&](auto cells, std::size_t /*row*/) {
      for (const double cell : cells) {
        if (std::isfinite(cell)) take(cell);
      }
    });
  });
}

bool is_usual_mark(double z) {
  constexpr std::array kSizes = {8888.0,   88888.0,  999.0,     999.25,       999.9,
                                 999.99,   999.999,  9999.0,    9999.9,       9999.99,
                                 9999.999, 32767.0,  32768.0,   65535.0,      99999.0,
                                 99999.9,  999999.0, 9999999.0, 2147483647.0, 2147483648.0};
  return (std::isfinite(z) && std::abs(z) >= 1e10) || z == -99 ||
         std::ranges::any_of(kSizes, [&](double size) {
           return static_cast<float>(std::abs(z)) == static_cast<float>(size);
         });
}

/// Runs of cells with data, row by row from the least y and x. Nothing if they are too many.
std::optional<Outline> exact_outline(const Observations& data, const Grid& grid, Job& job) {
  struct Run {
    std::size_t row;
    Range columns;
  };
  std::vector<Run> runs;
  data.for_each({}, job, [&](const Batch& strip) {
    for_each_row(strip, [&](auto cells, std::size_t row) {
      const auto is_data = [](auto cell) { return std::isfinite(cell); };
      for (auto end = cells.begin(); 2 * runs.size() <= Outline::kMaxEdges;) {
        const auto first = std::find_if(end, cells.end(), is_data);
        if (first == cells.end()) return;
        end = std::find_if_not(first, cells.end(), is_data);
        runs.push_back({row,
                        {static_cast<std::size_t>(first - cells.begin()),
                         static_cast<std::size_t>(end - cells.begin())}});
      }
    });
  });
  if (2 * runs.size() > Outline::kMaxEdges) return std::nullopt;
  const std::size_t columns = data.distinct_x;
  const Range rows{runs.front().row, runs.back().row + 1};
  std::vector<std::uint64_t> edges;
  for (const auto& [row, own] : runs) {
    const std::size_t start =
        columns * (grid.place.transform[5] > 0 ? row - rows.begin : rows.end - 1 - row);
    const bool is_eastward = grid.place.transform[1] > 0;
    edges.insert(edges.end(), {start + (is_eastward ? own.begin : columns - own.end),
                               start + (is_eastward ? own.end : columns - own.begin)});
  }
  std::ranges::sort(edges);
  return Outline(data.x, data.y, columns, rows.size(), std::move(edges));
}

}  // namespace

Outline outline_of(const Observations& data, std::size_t count, std::size_t degree, Job& job) {
  constexpr double kPointsInCell = 6;
  const ProfileScope scope(job.profiler(), "outline");
  const std::optional<Grid>& grid = data.source()->grid;
  const bool is_upright = grid && !grid->is_rotated();
  if (is_upright && count == grid->rows * grid->columns)
    return {data.x, data.y, grid->columns, grid->rows, {0, count}};
  if (std::optional<Outline> exact = is_upright ? exact_outline(data, *grid, job) : std::nullopt)
    return std::move(*exact);

  const double side = std::sqrt(static_cast<double>(count) / kPointsInCell);
  const auto cells = [&](std::size_t distinct) {
    return std::clamp<std::size_t>(is_upright ? distinct : static_cast<std::size_t>(side), 1,
                                   Outline::kCoarseCells);
  };
  OutlineSketch sketch(data.x, data.y, cells(data.distinct_x), cells(data.distinct_y));
  data.for_each({}, job, [&](const Batch& batch) {
    if (batch.grid == nullptr) return sketch.add(batch.values.values<double>(), kPointWidth);
    for_each_row(batch, [&](auto heights, std::size_t row) {
      for (std::size_t at = 0; at < heights.size(); ++at) {
        if (std::isfinite(heights[at]))
          sketch.add(batch.grid->x_at(batch.columns.begin + at), batch.grid->y_at(row));
      }
    });
  });
  if (!is_upright) {
    sketch.widen();
    // A surface cannot swing within so short a part of its wavelength.
    sketch.bridge(0.5 / static_cast<double>(degree + 1));
  }
  return sketch.finish();
}

Interval height_range_of(const Observations& data, Job& job) {
  Interval range{HUGE_VAL, -HUGE_VAL};
  for_each_height(data, job,
                  [&](double z) { range = {std::min(range.low, z), std::max(range.high, z)}; });
  return range;
}

void refuse_undeclared_marks(const Observations& data, Interval heights, Job& job) {
  for (const double mark : {heights.low, heights.high}) {
    if (!is_usual_mark(mark)) continue;
    std::size_t count = 0;
    Interval rest{HUGE_VAL, -HUGE_VAL};
    for_each_height(data, job, [&](double z) {
      count += z == mark ? 1 : 0;
      if (z != mark) rest = {std::min(rest.low, z), std::max(rest.high, z)};
    });
    const double gap = std::max(rest.low - mark, mark - rest.high);
    // A true height of 999 may well be repeated, but then has near neighbours.
    if (rest.low > rest.high || gap <= (rest.high - rest.low) / (count > 1 && mark < -99 ? 20 : 1))
      continue;
    fail(ErrorCode::bad_input,
         "{} heights are {}, which looks like a mark for no data, as the others run from {:.6g} to "
         "{:.6g}. Give it as no_data (--no-data); to fit it, give 1e308",
         count, mark, rest.low, rest.high);
  }
}

}  // namespace inspan
