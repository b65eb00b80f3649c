#include "terrain/source.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer.h"
#include "core/system/cpu.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

constexpr std::size_t kCellsInStrip = std::size_t{1} << 22;

struct ComputedGrid final : TerrainSource {
  Array read_rows(Range rows, Job& job) const override { return compute(rows, job); }
  std::function<Array(Range, Job&)> compute;
};

struct ComputedPoints final : TerrainSource {
  void read_points(const TakePoints& take, Job& job) const override { compute(take, job); }
  std::function<void(const TakePoints&, Job&)> compute;
};

/// As the array's own type holds it.
double as_stored(std::optional<double> no_data, const Array& array) {
  if (!no_data) return std::nan("");
  const bool is_rounded = array.dtype() == DType::float32 && std::abs(*no_data) < 3.4028235e38;
  return is_rounded ? static_cast<float>(*no_data) : *no_data;
}

/// Whether the middle one of three columns lies about halfway between the others, as heights do.
bool has_alike_columns(const Array& array) {
  const Array rows = as_float64(rows_of(array, {0, std::min<std::size_t>(array.shape()[0], 4096)}));
  double bends = 0;
  std::vector<double> middles;
  for (auto row = rows.values<double>(); !row.empty(); row = row.subspan(3)) {
    if (!std::isfinite(row[0] + row[1] + row[2])) continue;
    middles.push_back(row[1]);
    bends += std::abs((row[0] + row[2]) / 2 - row[1]);
  }
  if (middles.empty()) return true;
  const auto [least, most] = std::ranges::minmax(middles);
  return bends / static_cast<double>(middles.size()) <= (most - least) / 4;
}

class ArraySource final : public TerrainSource {
 public:
  ArraySource(Array array, GridPlace place, bool is_points, std::function<void()> after_reading)
      : array_(std::move(array)),
        place_(std::move(place)),
        is_points_(is_points),
        after_reading_(std::move(after_reading)) {}

  SourcePtr open(const ReadOptions& reading, Job& /*job*/) const override {
    if (reading.columns) fail(ErrorCode::invalid_argument, "columns is for text files, not arrays");
    if (reading.layer || !reading.classes.empty())
      fail(ErrorCode::invalid_argument, "an array has no layers and no classes");
    if (reading.band > 1) fail(ErrorCode::invalid_argument, "an array has only band 1");
    return (is_points_ && !reading.band) || reading.as_points ? open_points(reading)
                                                              : open_grid(reading);
  }

 private:
  [[nodiscard]] SourcePtr open_grid(const ReadOptions& reading) const {
    const Shape& shape = array_.shape();
    if (shape.size() != 2 || array_.empty()) {
      fail(ErrorCode::bad_input, "a grid needs rows and columns, not the shape {}", to_text(shape));
    }
    if (shape[1] == 3 && shape[0] > 20 && !reading.band && !has_alike_columns(array_)) {
      fail(ErrorCode::bad_input,
           "the array has 3 columns that look like x, y, z: give it as points, or set band to 1 if "
           "it is a grid");
    }
    Grid whole{shape[0], shape[1], place_, array_.dtype() == DType::float32};
    if (!whole.place.no_data) whole.place.no_data = reading.no_data;
    const double no_data = as_stored(whole.place.no_data, array_);
    const double other_mark = as_stored(reading.no_data, array_);
    const bool is_usable =
        is_float(array_.dtype()) && std::isnan(no_data) && std::isnan(other_mark);
    // A rotated grid is summed as points, which the host lays out a strip at a time.
    whole.is_one_strip = is_usable && !whole.is_rotated() && is_on_a_device(array_);
    return computed_grid(whole, [array = array_, done = after_reading_, is_usable, no_data,
                                 other_mark](Range rows, Job&) {
      if (done) done();
      Array strip = rows_of(array, rows);
      if (is_usable) return strip;
      Buffer<double> heights(strip.size());
      visit_elements(strip, [&](auto values) {
        std::ranges::transform(values, heights.data(), [&](auto value) {
          const auto height = static_cast<double>(value);
          return height == no_data || height == other_mark ? std::nan("") : height;
        });
      });
      return std::move(heights).into_array(strip.shape());
    });
  }

  [[nodiscard]] SourcePtr open_points(const ReadOptions& reading) const {
    const std::size_t width = array_.ndim() == 2 ? array_.shape()[1] : 0;
    if (reading.needs_heights ? width != (reading.weighted ? 4 : 3) : width < 2) {
      fail(ErrorCode::bad_input, "points must be rows of {}, not the shape {}{}",
           reading.weighted ? "x, y, z, weight" : (reading.needs_heights ? "x, y, z" : "x, y"),
           to_text(array_.shape()), width == 4 ? "; set weighted if the fourth is a weight" : "");
    }
    Point start;
    if (!array_.empty()) {
      const Array row = as_float64(rows_of(array_, {0, 1}));
      const Point own{row.values<double>()[0], row.values<double>()[1]};
      if (std::isfinite(own.x + own.y)) start = own;
    }
    const auto read = [array = array_, done = after_reading_, reading, width](
                          const TakePoints& take, Job& /*job*/) {
      const double no_data = as_stored(reading.no_data, array);
      for (std::size_t first = 0; first < array.shape()[0]; first += kPointsInBlock) {
        const Array block =
            as_float64(rows_of(array, {first, std::min(first + kPointsInBlock, array.shape()[0])}));
        Buffer<double> points(block.shape()[0] * kPointWidth);
        double* to = points.data();
        for (auto row = block.values<double>(); !row.empty(); row = row.subspan(width)) {
          if (!std::isfinite(row[0] + row[1])) continue;
          const double z = reading.needs_heights ? row[2] : 0;
          *to++ = row[0];
          *to++ = row[1];
          *to++ = z == no_data ? std::nan("") : z;
          *to++ = reading.weighted ? row[3] : 1;
        }
        const auto count = static_cast<std::size_t>(to - points.data()) / kPointWidth;
        if (count > 0) take(std::move(points).into_array({count, kPointWidth}));
        if (done) done();
      }
    };
    return computed_points(read, start);
  }

  Array array_;
  GridPlace place_;
  bool is_points_;
  std::function<void()> after_reading_;
};

}  // namespace

std::size_t Grid::strip_rows() const {
  if (is_one_strip) return rows;
  const std::size_t wanted =
      std::max<std::size_t>(kCellsInStrip / (is_rotated() ? 8 : 1) / columns, 1);
  // A strip that cuts a block reads it twice, which is better than a vast strip.
  return block_rows > 2 * wanted ? wanted : std::max(block_rows, wanted / block_rows * block_rows);
}

Array TerrainSource::read_rows(Range /*rows*/, Job& /*job*/) const {
  fail(ErrorCode::bad_input, "a grid is needed here");
}

void TerrainSource::read_points(const TakePoints& /*take*/, Job& /*job*/) const {
  fail(ErrorCode::bad_input, "points are needed here, not {}", grid ? "a grid" : "saved sums");
}

void TerrainSource::read_features(const TakeFeatures& take, Job& job) const {
  read_points([&](const Array& points) { take(points, {}); }, job);
}

SourcePtr source_of_array(const Array& array, const GridPlace& place, bool is_points,
                          std::function<void()> after_reading) {
  return std::make_shared<ArraySource>(array, place, is_points, std::move(after_reading));
}

SourcePtr computed_grid(const Grid& grid, std::function<Array(Range rows, Job&)> rows) {
  auto source = std::make_shared<ComputedGrid>();
  source->grid = grid;
  if (is_geographic(grid.place.crs)) source->units.plane = Units::Plane::degrees;
  source->compute = std::move(rows);
  return source;
}

SourcePtr computed_points(std::function<void(const TerrainSource::TakePoints&, Job&)> read,
                          Point first) {
  auto source = std::make_shared<ComputedPoints>();
  source->first_point = first;
  source->compute = std::move(read);
  return source;
}

Array points_array(const std::vector<double>& numbers) {
  return Array::copy(numbers, {numbers.size() / kPointWidth, kPointWidth});
}

Array rows_of(const Array& array, Range rows) {
  if (rows.size() == array.shape()[0]) return array;
  const std::size_t row_bytes = array.shape()[1] * size_of(array.dtype());
  return {array.dtype(),
          {rows.size(), array.shape()[1]},
          {std::make_shared<Array>(array), array.bytes().data() + rows.begin * row_bytes}};
}

Array as_float64(const Array& array) {
  if (array.dtype() == DType::float64) return array;
  Buffer<double> wide(array.size());
  visit_elements(array, [&](auto values) {
    std::ranges::transform(values, wide.data(), [](auto it) { return static_cast<double>(it); });
  });
  return std::move(wide).into_array(array.shape());
}

Array centres_of(const Grid& grid, Range rows, const Array& heights, const Array& weights) {
  const Array given = as_float64(heights);
  const std::size_t count = rows.size() * grid.columns;
  Buffer<double> points(count * kPointWidth);
  for (std::size_t at = 0; at < count; ++at) {
    const std::size_t row = rows.begin + at / grid.columns;
    const std::size_t column = at % grid.columns;
    std::ranges::copy(std::array{grid.x_at(column, row), grid.y_at(row, column),
                                 given.empty() ? 0 : given.values<double>()[at],
                                 weights.empty() ? 1 : weights.values<double>()[at]},
                      &points[at * kPointWidth]);
  }
  return std::move(points).into_array({count, kPointWidth});
}

void for_each_strip(const TerrainSource& source, Job& job,
                    const std::function<void(Range rows, const Array& heights)>& take) {
  const Grid grid = source.grid.value_or(Grid());
  for (std::size_t first = 0; first < grid.rows; first += grid.strip_rows()) {
    job.checkpoint();
    const Range rows{first, std::min(first + grid.strip_rows(), grid.rows)};
    take(rows, source.read_rows(rows, job));
  }
}

Array array_of(const TerrainSource& source, Job& job) {
  if (!source.grid) {
    std::vector<double> rows;
    source.read_points(
        [&](const Array& points) {
          for (auto row = points.values<double>(); !row.empty(); row = row.subspan(kPointWidth)) {
            rows.insert(rows.end(), row.begin(), row.begin() + 3);
          }
        },
        job);
    return Array::copy(rows, {rows.size() / 3, 3});
  }
  const Shape shape = {source.grid->rows, source.grid->columns};
  if (element_count(shape) > physical_memory_bytes() / 2 / sizeof(double)) {
    fail(ErrorCode::too_large, "a grid of shape {} is too large to hold; write it to a file",
         to_text(shape));
  }
  Buffer<double> all(element_count(shape));
  for_each_strip(source, job, [&](Range rows, const Array& heights) {
    std::ranges::copy(as_float64(heights).values<double>(), &all[rows.begin * shape[1]]);
  });
  return std::move(all).into_array(shape);
}

Terrain Terrain::grid(const Array& heights, const GridPlace& place) {
  return Terrain(source_of_array(heights, place, false));
}

Terrain Terrain::points(const Array& rows) {
  return Terrain(source_of_array(rows, {}, true));
}

Array Terrain::to_array() const {
  Job job;
  return array_of(*source_->open({}, job), job);
}

}  // namespace inspan
