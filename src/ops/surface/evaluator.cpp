#include "ops/surface/evaluator.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "terrain/polynomial/maps.h"

namespace inspan {
namespace {

constexpr std::size_t kAnglesInPart = 4096;

std::vector<Point> places_in(const Array& rows, const std::optional<Reprojection>& way) {
  std::vector<Point> places;
  for (auto row = rows.values<double>(); !row.empty(); row = row.subspan(rows.shape()[1]))
    places.push_back({row[0], row[1]});
  if (way) way->apply(places);
  return places;
}

Array reprojected(const Array& points, const std::optional<Reprojection>& way) {
  if (!way) return points;
  std::vector<double> numbers;
  for (const auto [x, y] : places_in(points, way)) numbers.insert(numbers.end(), {x, y, 0, 1});
  return points_array(numbers);
}

class Features final : public TerrainSource {
 public:
  Features(SourcePtr points, Array table, const Model& model)
      : points_(std::move(points)), table_(std::move(table)) {
    const bool is_own = !points_->crs().empty() || points_->units.plane == Units::Plane::degrees;
    points_crs = points_->crs().empty() ? model.crs : points_->crs();
    units = is_own ? points_->units : model.units;
    lists_z = false;
  }

  void read_points(const TakePoints& take, Job& /*job*/) const override {
    if (!table_.empty()) take(with_heights({0, table_.shape()[0]}));
  }

  std::vector<Attribute> attributes(Job& job) const override {
    std::vector<Attribute> all;
    for (const char* name : {"height", "slope", "aspect"})
      all.push_back({name, Attribute::Type::real, true});
    std::ranges::move(points_->attributes(job), std::back_inserter(all));
    return all;
  }

  void read_features(const TakeFeatures& take, Job& job) const override {
    Range rows{0, 0};
    points_->read_features(
        [&](const Array& points, AttributeValues given) {
          rows = {rows.end, rows.end + points.shape()[0]};
          if (rows.end > table_.shape()[0])
            fail(ErrorCode::bad_input, "the points have changed meanwhile");
          const std::size_t width = given.size() / rows.size();
          std::vector<AttributeValue> values;
          for (std::size_t at = 0; at < rows.size(); ++at) {
            for (const double result : row_of(rows.begin + at).subspan(2))
              values.emplace_back(result);
            std::ranges::copy(given.subspan(at * width, width), std::back_inserter(values));
          }
          take(with_heights(rows), values);
        },
        job);
  }

 private:
  [[nodiscard]] std::span<const double> row_of(std::size_t at) const {
    return table_.values<double>().subspan(at * Evaluator::kColumns, Evaluator::kColumns);
  }

  [[nodiscard]] Array with_heights(Range rows) const {
    std::vector<double> numbers;
    for (std::size_t at = rows.begin; at < rows.end; ++at)
      numbers.insert(numbers.end(), {row_of(at)[0], row_of(at)[1], row_of(at)[2], 1});
    return points_array(numbers);
  }

  SourcePtr points_;
  Array table_;
};

}  // namespace

Evaluator::Evaluator(const Model& given)
    : model(given),
      ground(given),
      along_x_(given.slope_along(false)),
      along_y_(given.slope_along(true)) {}

std::optional<Reprojection> Evaluator::way_from(const TerrainSource& points) const {
  if (!points.crs().empty() && !model.crs.empty()) {
    if (points.crs() == model.crs ||
        Crs(points.crs()).has_plane_of(Crs(model.crs), model.x.origin(), model.y.origin()))
      return std::nullopt;
    return Reprojection(points.crs(), model.crs);
  }
  const bool is_in_degrees = model.units.plane == Units::Plane::degrees;
  if (is_in_degrees && !points.crs().empty() && points.units.plane != Units::Plane::degrees) {
    fail(ErrorCode::bad_input,
         "the points are in {}, and the model in degrees; give the model's CRS as crs",
         Crs(points.crs()).name());
  }
  if (points.units.plane == Units::Plane::degrees && !model.crs.empty() && !is_in_degrees) {
    fail(ErrorCode::bad_input,
         "the points are longitudes and latitudes, and the model is in {}; to reproject them, give "
         "their CRS as crs, such as EPSG:4326",
         Crs(model.crs).name());
  }
  const double across = model.crs.empty() ? model.units.across
                                          : (points.units.across > 0 ? Crs(model.crs).across : 0);
  if (across > 0 && points.units.across > 0 && std::abs(points.units.across / across - 1) > 1e-4)
    fail(ErrorCode::bad_input, "the points are in units of {} m, and the model in units of {} m",
         points.units.across, across);
  return std::nullopt;
}

std::vector<Point> Evaluator::places_of(const Array& table, const TerrainSource& points) const {
  return places_in(table, way_from(points));
}

Array Evaluator::table_at(const TerrainSource& points, Job& job) const {
  const std::optional<Reprojection> way = way_from(points);
  std::vector<double> rows;
  std::atomic<std::size_t> outside = 0;
  points.read_points(
      [&](const Array& given) {
        const std::size_t count = given.shape()[0];
        const Array places = reprojected(given, way);
        const Array table =
            heights_at(std::array<const Model*, 3>{&model, &along_x_, &along_y_}, places, job);
        const auto values = table.values<double>();
        const std::size_t first = rows.size();
        rows.resize(first + kColumns * count);
        job.parallel_for(count, kAnglesInPart, [&](Range part) {
          std::size_t masked = 0;
          for (std::size_t at = part.begin; at < part.end; ++at) {
            const double* own = &given.values<double>()[at * kPointWidth];
            const double* place = &places.values<double>()[at * kPointWidth];
            const bool is_masked = !model.covers(place[0], place[1]);
            const auto value = [&](std::size_t which) {
              return is_masked ? NAN : values[which * count + at];
            };
            const auto [slope, aspect] = ground.tilt(value(1), value(2), place[0], place[1]);
            std::ranges::copy(std::array{own[0], own[1], value(0), slope, aspect},
                              &rows[first + kColumns * at]);
            masked += is_masked ? 1 : 0;
          }
          outside += masked;
        });
      },
      job);
  if (outside > 0) {
    const bool may_be_elsewhere =
        model.crs.empty() != points.crs().empty() && outside * kColumns == rows.size();
    job.warn(fmt::format("{} points lie beyond the {} and have no value; see {}", outside.load(),
                         model.boundaries.empty() ? "data's outline" : "data's outline or boundary",
                         may_be_elsewhere ? "crs and extrapolate" : "extrapolate"));
  }
  if (!ground.doubt().empty()) job.warn("there are no slopes and aspects, as " + ground.doubt());
  return Array::copy(rows, {rows.size() / kColumns, kColumns});
}

SourcePtr Evaluator::tilts_on(Grid grid, double SlopeAspect::* which) const {
  if (!ground.doubt().empty()) fail(ErrorCode::invalid_argument, "{}", ground.doubt());
  grid.height_unit = 0;
  return computed_grid(grid, [*this, grid, which](Range rows, Job& job) {
    const Array across = heights_on(along_x_, grid)->read_rows(rows, job);
    const Array down = along_y_.on_rows(grid, rows, job);
    Buffer<double> angles(across.size());
    job.parallel_for(angles.size(), kAnglesInPart, [&](Range part) {
      for (std::size_t at = part.begin; at < part.end; ++at) {
        const std::size_t row = rows.begin + at / grid.columns;
        const std::size_t column = at % grid.columns;
        angles[at] = ground.tilt(across.values<double>()[at], down.values<double>()[at],
                                 grid.x_at(column, row), grid.y_at(row, column)).*
                     which;
      }
    });
    return std::move(angles).into_array(across.shape());
  });
}

SourcePtr features_of(const SourcePtr& points, const Array& table, const Model& model) {
  return std::make_shared<Features>(points, table, model);
}

}  // namespace inspan
