#include "ops/trend/residuals.h"

#include <algorithm>
#include <cmath>

#include "core/memory/buffer.h"
#include "draw/lattice.h"
#include "terrain/gridding.h"
#include "terrain/polynomial/maps.h"

namespace inspan {
namespace {

class PointResiduals final : public TerrainSource {
 public:
  PointResiduals(Model model, SourcePtr data, std::optional<double> cell)
      : model_(std::move(model)), data_(std::move(data)), cell_(cell) {
    points_crs = model_.crs;
    units = model_.units;
  }

  void read_points(const TakePoints& take, Job& job) const override {
    data_->read_points(
        [&](const Array& points) { take(less(points, model_.at_points(points, job))); }, job);
  }

  std::vector<Attribute> attributes(Job& job) const override {
    std::vector<Attribute> all = data_->attributes(job);
    for (const char* name : {"observed", "trend", "residual"})
      all.push_back({name, Attribute::Type::real, true});
    return all;
  }

  void read_features(const TakeFeatures& take, Job& job) const override {
    data_->read_features(
        [&](const Array& points, AttributeValues given) {
          const Array fitted = model_.at_points(points, job);
          const std::size_t width = given.size() / fitted.size();
          std::vector<AttributeValue> values;
          values.reserve(given.size() + 3 * fitted.size());
          for (std::size_t at = 0; at < fitted.size(); ++at) {
            std::ranges::copy(given.subspan(at * width, width), std::back_inserter(values));
            const double observed = points.values<double>()[at * kPointWidth + 2];
            const double trend = fitted.values<double>()[at];
            for (const double result : {observed, trend, observed - trend})
              values.emplace_back(result);
          }
          take(less(points, fitted), values);
        },
        job);
  }

  SourcePtr as_grid(Job& job) const override {
    return gridded(*this, grid_of(model_, cell_), model_, job);
  }

 private:
  static Array less(const Array& points, const Array& fitted) {
    Buffer<double> rest(points.size());
    std::ranges::copy(points.values<double>(), rest.data());
    for (std::size_t at = 0; at < fitted.size(); ++at)
      rest[at * kPointWidth + 2] -= fitted.values<double>()[at];
    return std::move(rest).into_array(points.shape());
  }

  Model model_;
  SourcePtr data_;
  std::optional<double> cell_;
};

/// In cells, whose centres are at whole numbers.
Point place_on(const Grid& grid, double x, double y) {
  const auto& to = grid.place.transform;
  const double area = to[1] * to[5] - to[2] * to[4];
  return {((x - to[0]) * to[5] - (y - to[3]) * to[2]) / area - 0.5,
          ((y - to[3]) * to[1] - (x - to[0]) * to[4]) / area - 0.5};
}

Array means_on(const TerrainSource& source, const Grid& from, const Grid& onto, Job& job) {
  Buffer<double> means(onto.rows * onto.columns, 0);
  Buffer<double> counts(means.size(), 0);
  for_each_strip(source, job, [&](Range rows, const Array& strip) {
    const Array wide = as_float64(strip);
    const double* value = wide.values<double>().data();
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t column = 0; column < from.columns; ++column, ++value) {
        const Point place = place_on(onto, from.x_at(column, row), from.y_at(row, column));
        const auto x = static_cast<std::size_t>(std::llrint(place.x));
        const auto y = static_cast<std::size_t>(std::llrint(place.y));
        if (x >= onto.columns || y >= onto.rows || !std::isfinite(*value)) continue;
        means[y * onto.columns + x] += *value;
        ++counts[y * onto.columns + x];
      }
    }
  });
  for (std::size_t at = 0; at < means.size(); ++at) means[at] /= counts[at];
  return std::move(means).into_array({onto.rows, onto.columns});
}

Array interpolated_on(const TerrainSource& source, const Grid& from, const Grid& onto, Job& job) {
  Buffer<double> values(onto.rows * onto.columns, NAN);
  for_each_strip(source, job, [&](Range rows, const Array& strip) {
    const Array wide = as_float64(strip);
    const std::span<const double> cells = wide.values<double>();
    const Lattice lattice{
        {static_cast<std::int32_t>(from.columns), static_cast<std::int32_t>(rows.size())},
        {cells.begin(), cells.end()}};
    for (std::size_t at = 0; at < values.size(); ++at) {
      const Point place =
          place_on(from, onto.x_at(at % onto.columns), onto.y_at(at / onto.columns));
      const double value = lattice.between({place.x, place.y - static_cast<double>(rows.begin)});
      if (!std::isnan(value)) values[at] = value;
    }
  });
  return std::move(values).into_array({onto.rows, onto.columns});
}

}  // namespace

SourcePtr residual_of(const Model& model, const SourcePtr& data, std::optional<double> cell) {
  if (data->grid) return beside_data(model, data, true);
  return std::make_shared<PointResiduals>(model, data, cell);
}

Array resampled(const TerrainSource& source, const Grid& onto, Job& job) {
  const Grid from = source.grid.value_or(Grid());
  const auto& own = from.place.transform;
  const auto& wanted = onto.place.transform;
  // Then each of the wanted cells holds a centre, however they are turned.
  const bool is_finer = std::abs(own[1]) + std::abs(own[2]) < std::abs(wanted[1]) &&
                        std::abs(own[4]) + std::abs(own[5]) < std::abs(wanted[5]);
  return is_finer ? means_on(source, from, onto, job) : interpolated_on(source, from, onto, job);
}

}  // namespace inspan
