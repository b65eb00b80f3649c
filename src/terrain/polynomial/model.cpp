#include "terrain/polynomial/model.h"

#include <algorithm>
#include <cmath>

#include "core/memory/buffer.h"
#include "terrain/polynomial/model_tiles.h"

namespace inspan {
namespace {

constexpr std::size_t kPointsInBatch = 128;

MultiDoubleMatrix table_at(const std::vector<double>& centres, Interval axis, std::size_t count,
                           int words, SimdTarget simd) {
  MultiDoubleMatrix table(count, centres.size(), words, simd);
  fill_chebyshev(table, axis, centres.data(), centres.size());
  return table;
}

}  // namespace

MultiDoubleMatrix table_across(const Grid& grid, Interval axis, Range columns, std::size_t count,
                               int words, SimdTarget simd) {
  std::vector<double> centres(columns.size());
  for (std::size_t at = 0; at < centres.size(); ++at) centres[at] = grid.x_at(columns.begin + at);
  return table_at(centres, axis, count, words, simd);
}

MultiDoubleMatrix table_down(const Grid& grid, Interval axis, Range rows, std::size_t count,
                             int words, SimdTarget simd) {
  std::vector<double> centres(rows.size());
  for (std::size_t at = 0; at < centres.size(); ++at) centres[at] = grid.y_at(rows.begin + at);
  return table_at(centres, axis, count, words, simd);
}

Model Model::slope_along(bool is_y) const {
  const std::size_t rows = coefficients.rows();
  const std::size_t columns = coefficients.columns();
  const MultiDoubleMatrix exact = coefficients.resized(rows, columns, 4);
  MultiDoubleMatrix slopes(rows, columns);
  slopes.add_scaled(is_y ? derivatives(rows).transposed() * exact : exact * derivatives(columns),
                    QuadDouble((is_y ? y : x).scale()).reciprocal());
  return {x,   y,     0,       slopes.resized(rows, columns, coefficients.words()),
          crs, units, outline, boundaries};
}

double Model::bulk() const {
  double sum = 0;
  for (std::size_t l = 0; l < coefficients.rows(); ++l) {
    for (std::size_t k = 0; k < coefficients.columns(); ++k) sum += std::abs(coefficients[l].at(k));
  }
  return sum;
}

Array heights_at(std::span<const Model* const> models, const Array& points, Job& job) {
  const std::size_t count = points.shape()[0];
  Buffer<double> heights(models.size() * count);
  const Model& any = *models[0];
  job.parallel_for(count, 16 * kPointsInBatch, [&](Range part) {
    const int words = any.coefficients.words();
    const MultiDoubleMatrix across(any.coefficients.columns(), kPointsInBatch, words, job.simd());
    const MultiDoubleMatrix down(any.coefficients.rows(), kPointsInBatch, words, job.simd());
    const MultiDoubleMatrix sums(1, kPointsInBatch, words, job.simd());
    for (std::size_t first = part.begin; first < part.end; first += kPointsInBatch) {
      const std::size_t batch = std::min(kPointsInBatch, part.end - first);
      const double* point = &points.values<double>()[first * kPointWidth];
      std::array<double, kPointsInBatch> own_x;
      for (std::size_t at = 0; at < batch; ++at) own_x[at] = any.own_x(point[at * kPointWidth]);
      fill_chebyshev(across, any.x, own_x.data(), batch);
      fill_chebyshev(down, any.y, point + 1, batch, kPointWidth);
      for (std::size_t which = 0; which < models.size(); ++which) {
        const MultiDoubleMatrix series = models[which]->coefficients * across;
        sums[0].clear();
        for (std::size_t l = 0; l < down.rows(); ++l) sums[0].add_products(series[l], down[l]);
        sums[0].normalize();
        for (std::size_t at = 0; at < batch; ++at)
          heights[which * count + first + at] = sums[0].at(at) + models[which]->base;
      }
    }
  });
  return std::move(heights).into_array({models.size(), count});
}

Array Model::at_points(const Array& points, Job& job) const {
  return heights_at(std::array{this}, points, job).reshape({points.shape()[0]});
}

Array Model::on_rows(const Grid& grid, Range rows, Job& job) const {
  const Shape shape = {rows.size(), grid.columns};
  const auto is_own = [&](std::size_t column) {
    return own_x(grid.x_at(column)) == grid.x_at(column);
  };

  if (grid.is_rotated() || !is_own(0) || !is_own(grid.columns - 1))
    return at_points(centres_of(grid, rows), job).reshape(shape);
  Buffer<double> all(rows.size() * grid.columns);
  ModelTiles(*this, grid, {0, grid.columns})
      .for_each(rows, job,
                [&](Range down, Range across, const double* heights, std::size_t stride) {
                  for (std::size_t row = down.begin; row < down.end; ++row, heights += stride) {
                    std::transform(heights, heights + across.size(),
                                   &all[(row - rows.begin) * grid.columns + across.begin],
                                   [&](double height) { return height + base; });
                  }
                });
  return std::move(all).into_array(shape);
}

Monomials monomials_of(const Model& model, bool is_scaled) {
  const std::size_t rows = model.coefficients.rows();
  const std::size_t columns = model.coefficients.columns();
  const auto powers = [&](Interval axis, std::size_t size) {
    const QuadDouble a = is_scaled ? QuadDouble(1) : QuadDouble(axis.scale()).reciprocal();
    return substitution(size, a, is_scaled ? QuadDouble() : a * -axis.origin(), true).transposed();
  };
  const MultiDoubleMatrix exact =
      between(powers(model.x, columns), model.coefficients.resized(rows, columns, 4).transposed(),
              powers(model.y, rows));
  exact[0].set(0, exact[0].get(0) + model.base);

  const auto reach = [&](Interval axis) {
    return is_scaled ? 1 : std::max(std::abs(axis.low), std::abs(axis.high));
  };
  Monomials result{{}, {0, 0}, {1, 1}};
  std::vector<double> rounded;
  for (std::size_t k = 0; k < columns; ++k) {
    for (std::size_t l = 0; l < rows; ++l) {
      result.error += 0x1p-52 * std::abs(rounded.emplace_back(exact[k].at(l))) *
                      std::pow(reach(model.x), k) * std::pow(reach(model.y), l);
    }
  }
  result.coefficients = Array::copy(rounded, {columns, rows});
  if (is_scaled) {
    result.origin = {model.x.origin(), model.y.origin()};
    result.scale = {model.x.scale(), model.y.scale()};
  }
  return result;
}

}  // namespace inspan
