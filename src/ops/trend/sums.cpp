#include "ops/trend/sums.h"

#include <algorithm>

#include "core/fail.h"
#include "ops/trend/parts.h"
#include "ops/trend/sum_tasks.h"
#include "schedule/executor.h"

namespace inspan {
namespace {

constexpr std::size_t kPanelColumns = 16384;  // Bounds the table of a very wide grid.
constexpr std::size_t kMultiDoubleBatch = 512;
constexpr std::size_t kMultiDoublePointsInPart = 8 * kMultiDoubleBatch;
constexpr std::size_t kMultiDoubleRowsInPart = 16;

void add_to(const MultiDoubleMatrix& sums, std::size_t row, std::size_t column, QuadDouble term) {
  term.add(sums[row].get(column));
  term.normalize();
  sums[row].set(column, term);
}

/// Takes a matrix of doubles, and returns what follows it.
const double* add_doubles(MultiDoubleMatrix& sums, const double* values, std::size_t stride) {
  const MultiDoubleMatrix terms(sums.rows(), sums.columns());
  for (std::size_t row = 0; row < sums.rows(); ++row) {
    for (std::size_t column = 0; column < sums.columns(); ++column) {
      terms[row].at(column) = values[row * stride + column];
    }
  }
  sums.add_scaled(terms, 1);
  return values + sums.rows() * stride;
}

void add_totals(Sums& sums, const double* count_and_squares) {
  sums.count += static_cast<std::size_t>(count_and_squares[0]);
  sums.squares = sums.squares + count_and_squares[1];
}

void add_points(Sums& sums, const Batch& batch, Job& job) {
  PointSums task(batch.values, sums.x, sums.y, sums.base, sums.degrees());
  execute(task, job);
  const std::span<const double> records = task.records(job);
  std::vector<double> total(task.record_size());
  for (auto rest = records; !rest.empty(); rest = rest.subspan(total.size())) {
    std::ranges::transform(total, rest, total.begin(), std::plus());
  }
  const double* heights = add_doubles(sums.weights, total.data(), sums.weights.columns());
  add_totals(sums, add_doubles(sums.heights, heights, sums.heights.columns()));
}

/// `table` is kept from one strip to the next.
void add_strip(Sums& sums, const Batch& strip, std::shared_ptr<const ColumnTable>& table,
               Job& job) {
  const MultiDoubleMatrix down =
      table_down(*strip.grid, sums.y, strip.rows, sums.weights.rows(), 1, job.simd());
  for (std::size_t left = strip.columns.begin; left < strip.columns.end; left += kPanelColumns) {
    const Range panel{left, std::min(left + kPanelColumns, strip.columns.end)};
    if (table == nullptr || table->columns.begin != left || table->degree != sums.degrees().x) {
      table =
          std::make_shared<ColumnTable>(*strip.grid, sums.x, panel, sums.degrees().x, job.simd());
    }
    RowSums task(strip, *table, sums.base);
    execute(task, job);
    const std::size_t size = task.record_size();
    std::vector<double> total(down.rows() * size);
    multiply({down[0].data, down.stride(), 1}, {task.records(job).data(), 1, size}, total.data(),
             down.rows(), strip.rows.size(), size, job);
    add_doubles(sums.weights, total.data(), size);
    add_doubles(sums.heights, &total[sums.weights.columns()], size);
    add_totals(sums, &total[size - 2]);
  }
}

/// The weights and heights of a run of points or cells, in multi-doubles.
class MultiDoubleTerms {
 public:
  MultiDoubleTerms(int words, SimdTarget simd) : rows_(3, kMultiDoubleBatch, words, simd) {}

  /// `observe` gives the height and weight at an index.
  template <class Observe>
  void fill(std::size_t count, Sums& sums, const Observe& observe) {
    for (std::size_t row = 0; row < rows_.rows(); ++row) rows_[row].clear();
    for (std::size_t at = 0; at < count; ++at) {
      const auto [height, weight] = observe(at);
      if (!std::isfinite(height) || weight == 0) continue;
      weights().at(at) = weight;
      rows_[2].set(at, MultiDouble<2>(height) - sums.base);
      ++sums.count;
    }
    heights().add_products(weights(), rows_[2]);
    heights().normalize();
    sums.squares = sums.squares + heights().dot(rows_[2]);
  }

  [[nodiscard]] MultiDoubleSpan weights() const { return rows_[0]; }
  [[nodiscard]] MultiDoubleSpan heights() const { return rows_[1]; }

 private:
  MultiDoubleMatrix rows_;
};

void add_dots(const MultiDoubleMatrix& sums, std::size_t row, MultiDoubleSpan terms,
              const MultiDoubleMatrix& across, Range columns) {
  for (std::size_t k = 0; k < sums.columns(); ++k) {
    add_to(sums, row, k, across[k].part(columns).dot(terms));
  }
}

void add_multi_double_points(Sums& sums, std::span<const double> points, Job& job) {
  MultiDoubleTerms terms(sums.words, job.simd());
  const MultiDoubleMatrix across(sums.weights.columns(), kMultiDoubleBatch, sums.words, job.simd());
  const MultiDoubleMatrix down(sums.weights.rows(), kMultiDoubleBatch, sums.words, job.simd());
  const MultiDoubleMatrix product(1, kMultiDoubleBatch, sums.words, job.simd());
  while (!points.empty()) {
    job.checkpoint();
    const std::size_t count = std::min(kMultiDoubleBatch, points.size() / kPointWidth);
    fill_chebyshev(across, sums.x, points.data(), count, kPointWidth);
    fill_chebyshev(down, sums.y, points.data() + 1, count, kPointWidth);
    terms.fill(count, sums, [&](std::size_t at) {
      return std::pair(points[at * kPointWidth + 2], points[at * kPointWidth + 3]);
    });
    for (const auto& [to, own] :
         {std::pair(&sums.weights, terms.weights()), std::pair(&sums.heights, terms.heights())}) {
      for (std::size_t l = 0; l < to->rows(); ++l) {
        product[0].clear();
        product[0].add_products(own, down[l]);
        product[0].normalize();
        add_dots(*to, l, product[0], across, {0, count});
      }
    }
    points = points.subspan(count * kPointWidth);
  }
}

void add_multi_double_rows(Sums& sums, const Batch& strip, Range rows, Range panel,
                           const MultiDoubleMatrix& across, Job& job) {
  MultiDoubleTerms terms(sums.words, job.simd());
  const MultiDoubleMatrix weights(rows.size(), sums.weights.columns());
  const MultiDoubleMatrix heights(rows.size(), sums.heights.columns());
  for (std::size_t first = 0; first < panel.size(); first += kMultiDoubleBatch) {
    job.checkpoint();
    const Range part{first, std::min(first + kMultiDoubleBatch, panel.size())};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Cells cells =
          strip.cells(rows.begin + row, {panel.begin + part.begin, panel.begin + part.end});
      const std::size_t before = sums.count;
      terms.fill(part.size(), sums, [&](std::size_t at) {
        const double height = cells.dtype == DType::float32
                                  ? reinterpret_cast<const float*>(cells.heights)[at]
                                  : reinterpret_cast<const double*>(cells.heights)[at];
        return std::pair(height, cells.weights != nullptr ? cells.weights[at] : 1);
      });
      if (sums.count == before) continue;
      add_dots(weights, row, terms.weights(), across, part);
      add_dots(heights, row, terms.heights(), across, part);
    }
  }
  const MultiDoubleMatrix down =
      table_down(*strip.grid, sums.y, rows, sums.weights.rows(), 4, job.simd());
  sums.weights.add_scaled(down * weights, 1);
  sums.heights.add_scaled(down.resized(sums.heights.rows(), rows.size(), 4) * heights, 1);
}

/// Adds the parts in order, whichever threads made them.
template <class AddPart>
void add_in_parts(Sums& sums, std::size_t count, std::size_t grain, Job& job,
                  const AddPart& add_part) {
  const std::size_t wave = grain * 4 * static_cast<std::size_t>(job.threads());
  for (std::size_t first = 0; first < count; first += wave) {
    const std::size_t size = std::min(wave, count - first);
    std::vector<Sums> parts(ceil_div(size, grain),
                            {sums.x, sums.y, sums.base, sums.degrees(), sums.words});
    job.parallel_for(size, grain, [&](Range own) {
      add_part(parts[own.begin / grain], Range{first + own.begin, first + own.end});
      job.advance(own.size());
    });
    for (const Sums& part : parts) {
      sums.weights.add_scaled(part.weights, 1);
      sums.heights.add_scaled(part.heights, 1);
      sums.squares = sums.squares + part.squares;
      sums.count += part.count;
    }
  }
}

void add_multi_double(Sums& sums, const Batch& batch, Job& job) {
  const ProfileScope scope(job.profiler(), "wide sums");
  const std::size_t count = batch.values.shape()[0];
  job.begin_stage("wide sums", count);
  if (batch.grid == nullptr) {
    return add_in_parts(sums, count, kMultiDoublePointsInPart, job, [&](Sums& part, Range own) {
      const auto points = batch.values.values<double>();
      add_multi_double_points(
          part, points.subspan(own.begin * kPointWidth, own.size() * kPointWidth), job);
    });
  }
  for (std::size_t left = batch.columns.begin; left < batch.columns.end; left += kPanelColumns) {
    const Range panel{left, std::min(left + kPanelColumns, batch.columns.end)};
    const MultiDoubleMatrix across =
        table_across(*batch.grid, sums.x, panel, sums.weights.columns(), sums.words, job.simd());
    add_in_parts(sums, count, kMultiDoubleRowsInPart, job, [&](Sums& part, Range own) {
      add_multi_double_rows(part, batch, {batch.rows.begin + own.begin, batch.rows.begin + own.end},
                            panel, across, job);
    });
  }
}

/// The polynomials of `whole` in those of a part of it. They are at most 1 there, so this is
/// stable.
MultiDoubleMatrix restated(Interval whole, Interval part, std::size_t size) {
  const QuadDouble inverse = QuadDouble(whole.scale()).reciprocal();
  return substitution(size, part.high > part.low ? inverse * part.scale() : QuadDouble(),
                      inverse * (QuadDouble(part.origin()) - whole.origin()), false);
}

}  // namespace

double Sums::variance() const {
  const QuadDouble inverse = total_weight().reciprocal();
  const QuadDouble mean = heights[0].get(0) * inverse;
  return std::max((squares * inverse - mean * mean).value(), 0.0);
}

Sums add_up(const Observations& data, const Reweighting& reweighting, Degrees degrees, int words,
            Job& job) {
  Sums sums(data.x, data.y, data.base, degrees, words);
  std::size_t cells = 0;
  data.for_each(reweighting, job, [&](const Batch& batch) {
    if (batch.weights.empty()) cells += batch.rows.size() * batch.columns.size();
    if (words > 1) return add_multi_double(sums, batch, job);
    batch.grid != nullptr ? add_strip(sums, batch, data.column_table, job)
                          : add_points(sums, batch, job);
  });
  if (!(sums.squares.value() < 1e250)) {
    fail(ErrorCode::bad_input, "the heights are too large to square; is no_data missing?");
  }
  sums.is_separable = cells > 0 && sums.count == cells;
  sums.crs = data.source()->crs();
  sums.units = data.units;
  return sums;
}

Sums merge(std::vector<Sums> parts, Job& job) {
  const auto [crs, units] = common_coordinates(parts);
  if (units.plane == Units::Plane::degrees) join_across_seam(parts);
  Sums first = parts.at(0);
  Degrees degrees = first.degrees();
  std::vector<Outline> outlines;
  for (const Sums& part : parts) {
    first.x = {std::min(first.x.low, part.x.low), std::max(first.x.high, part.x.high)};
    first.y = {std::min(first.y.low, part.y.low), std::max(first.y.high, part.y.high)};
    first.words = std::min(first.words, part.words);
    degrees = {std::min(degrees.x, part.degrees().x), std::min(degrees.y, part.degrees().y)};
    outlines.push_back(*part.outline);
  }
  Sums all(first.x, first.y, first.base, degrees, first.words);
  all.crs = crs;
  all.units = units;
  all.outline = std::make_shared<Outline>(Outline::around(all.x, all.y, outlines));
  for (const Sums& part : parts) {
    job.checkpoint();
    const auto moved = [&](const MultiDoubleMatrix& sums, const MultiDoubleMatrix& like) {
      return between(restated(all.y, part.y, like.rows()),
                     sums.resized(like.rows(), like.columns(), 4),
                     restated(all.x, part.x, like.columns()));
    };
    const MultiDoubleMatrix weights = moved(part.weights, all.weights);
    const QuadDouble rise = QuadDouble(part.base) - all.base;
    all.weights.add_scaled(weights, 1);
    all.heights.add_scaled(moved(part.heights, all.heights), 1);
    all.heights.add_scaled(weights.resized(all.heights.rows(), all.heights.columns(), 4), rise);
    all.squares = all.squares + part.squares +
                  rise * (part.heights[0].get(0) * 2 + rise * part.total_weight());
    all.count += part.count;
  }
  return all;
}

}  // namespace inspan
