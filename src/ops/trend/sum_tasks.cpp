#include "ops/trend/sum_tasks.h"

#include <algorithm>

#include "core/memory/buffer.h"
#include "ops/trend/samples.h"
#include "terrain/polynomial/mirror.h"
#include "terrain/polynomial/thin_product.h"

namespace inspan {
namespace {

constexpr std::size_t kTileRows = 24;
constexpr std::size_t kTileColumns = 256;
constexpr std::size_t kTileStride = kTileColumns + 8;  // Keeps rows in different sets of the cache.
constexpr std::size_t kTileSize = kTileRows * kTileStride;
constexpr std::size_t kMaxPowers = 88;   // Padded.
constexpr std::size_t kRowsInGroup = 8;  // A subgroup has each.
constexpr std::size_t kPointsInRecord = 1024;
constexpr std::size_t kGroupSize = 256;
constexpr std::size_t kColumnsInPart = 1024;
constexpr std::size_t kPointsInPart = 256;
constexpr std::size_t kPointsInBatch = 256;
constexpr double kSecondsPerProduct = 0.06e-9;

std::vector<StoragePtr> inputs_of(const Batch& strip, const ColumnTable& table) {
  std::vector<StoragePtr> inputs = {storage_of(strip.values), table.storage};
  if (!strip.weights.empty()) inputs.push_back(storage_of(strip.weights));
  return inputs;
}

std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}

void add_row(const double* from, std::size_t width, double* to) {
  std::transform(from, from + width, to, to, std::plus());
}

bool agrees(SumTask& task, DeviceSlot& slot, const Program& program, Job& trial) {
  const std::vector<double> expected = as_vector<double>(task.answer_on_cpu(trial));
  return std::ranges::equal(expected, as_vector<double>(task.answer_on(slot, program, trial)),
                            [](double one, double other) { return std::abs(one - other) < 1e-9; });
}

}  // namespace

KernelSource sums_kernel() {
  return {
      "trend/sums.cl",
#include "ops/trend/sums.cl.inc"
  };
}

SumTask::SumTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t record_size,
                 std::size_t parts)
    : Task(std::move(inputs), std::make_shared<Storage>(items * record_size * sizeof(double))),
      items_(items),
      record_size_(record_size),
      parts_(parts) {
  send_output_to_host();
}

std::span<const double> SumTask::records(Job& job) {
  return {reinterpret_cast<const double*>(output()->read({0, output()->bytes()}, job)),
          items_ * record_size_};
}

Range SumTask::writes(std::size_t /*output*/, Range items) const {
  return {items.begin * record_size_ * sizeof(double), items.end * record_size_ * sizeof(double)};
}

std::size_t SumTask::scratch_bytes(Range items) const {
  return items.size() * parts_ * record_size_ * sizeof(double);
}

void SumTask::compute(DevicePiece& piece) const {
  const DeviceBuffer& parts = piece.scratch(scratch_bytes(piece.items));
  launch_parts(piece, parts);
  const std::size_t entries = piece.items.size() * record_size_;
  piece.launch(
      {.kernel = "trend_add_parts",
       .groups = ceil_div(entries, kGroupSize),
       .arguments = {parts, *piece.outputs[0].buffer,
                     piece.outputs[0].index_of(piece.items.begin * record_size_, sizeof(double)),
                     static_cast<std::int64_t>(entries), word(record_size_), word(parts_)}});
}

bool SumTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const Grid grid{11, 13};
  const Interval axis{0, 12};
  const Array weights = synthetic_hills(11, 13, false);
  const Batch single{&grid, {0, 11}, {1, 12}, synthetic_hills(11, 13, true)};
  const Batch weighted{&grid, {0, 11}, {0, 13}, as_float64(single.values), weights};
  const ColumnTable cubic(grid, axis, single.columns, 3, trial.simd());
  const ColumnTable square(grid, axis, weighted.columns, 2, trial.simd());
  RowSums plain_rows(single, cubic, 0.5);
  RowSums weighted_rows(weighted, square, 0.5);
  PointSums points(centres_of(grid, {0, 5}, weights, weights), axis, axis, 0.5, {3, 2});
  return agrees(plain_rows, slot, program, trial) && agrees(weighted_rows, slot, program, trial) &&
         agrees(points, slot, program, trial);
}

ColumnTable::ColumnTable(const Grid& grid, Interval axis, Range run, std::size_t max_degree,
                         SimdTarget simd)
    : columns(run),
      degree(max_degree),
      powers(std::make_shared<const MultiDoubleMatrix>(
          table_across(grid, axis, run, 2 * degree + 1, 1, simd).transposed())),
      storage(std::make_shared<Storage>(std::shared_ptr<const void>(powers, (*powers)[0].data),
                                        powers->rows() * powers->stride() * sizeof(double))),
      tile_sums(ceil_div(run.size(), kTileColumns) + 1, powers->columns(), 1, simd) {
  for (std::size_t column = 0; column < run.size(); ++column) {
    add_row((*powers)[column].data, powers->columns(), tile_sums[column / kTileColumns].data);
  }
  for (std::size_t tile = 0; tile + 1 < tile_sums.rows(); ++tile) {
    add_row(tile_sums[tile].data, powers->columns(), tile_sums[tile_sums.rows() - 1].data);
  }
  if (!is_mirrored(grid, axis, run)) return;
  const Range left{run.begin, run.begin + ceil_div(run.size(), 2)};
  for (const MultiDoubleMatrix& half :
       rows_by_parity(table_across(grid, axis, left, degree + 1, 1, simd))) {
    halves.push_back(half.transposed());
  }
}

RowSums::RowSums(const Batch& strip, const ColumnTable& table, double base)
    : SumTask(inputs_of(strip, table), strip.rows.size(), 3 * table.degree + 4,
              ceil_div(table.columns.size(), kColumnsInPart)),
      strip_(strip),
      table_(table),
      base_(base) {}

TaskLayout RowSums::layout() {
  return with_traffic({
      .name = "row sums",
      .items = items(),
      .grain = kTileRows,
      .seconds_per_item =
          kSecondsPerProduct * static_cast<double>(table_.columns.size() * (table_.degree + 16)),
      .needs_float64 = true,
  });
}

Range RowSums::reads(std::size_t input, Range items) const {
  const std::size_t bytes = inputs()[input]->bytes();
  if (input == 1) return {0, bytes};
  return {bytes / this->items() * items.begin, bytes / this->items() * items.end};
}

Cells RowSums::cells(std::size_t row, Range part) const {
  return strip_.cells(strip_.rows.begin + row,
                      {table_.columns.begin + part.begin, table_.columns.begin + part.end});
}

void RowSums::add_tile(Range rows, Range part, double* records, double* work,
                       SimdTarget simd) const {
  const MultiDoubleMatrix& table = *table_.powers;
  const std::size_t powers = table.columns();
  const std::size_t size = record_size();
  double* weights = work;
  double* weighted = weights + kTileSize;
  double* products = weighted + kTileSize;
  std::array<std::size_t, kTileRows> uneven_rows{};
  std::size_t uneven = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const CellTotals totals =
        weigh_cells(cells(rows.begin + row, part), base_, weights + uneven * kTileStride,
                    weighted + row * kTileStride, simd);
    double* record = records + row * size;
    record[size - 2] += totals.count;
    record[size - 1] += totals.squares;
    if (strip_.weights.empty() && totals.count == static_cast<double>(part.size())) {
      add_row(table_.tile_sums[part.begin / kTileColumns].data, powers, record);
    } else if (totals.count > 0) {
      uneven_rows[uneven++] = row;
    }
  }
  const auto sum_up = [&](const double* terms, std::size_t count, std::size_t width) {
    multiply({terms, kTileStride, table[part.begin].data, table.stride(), products, kMaxPowers,
              count, part.size(), width},
             simd);
  };
  sum_up(weighted, rows.size(), table_.degree + 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    add_row(products + row * kMaxPowers, table_.degree + 1, records + row * size + powers);
  }
  sum_up(weights, uneven, powers);
  for (std::size_t at = 0; at < uneven; ++at) {
    add_row(products + at * kMaxPowers, powers, records + uneven_rows[at] * size);
  }
}

bool RowSums::add_mirrored(Range rows, double* records, double* work, SimdTarget simd) const {
  constexpr std::size_t kOddProducts = 40;  // Where they begin in a row of `products`.
  const std::size_t width = table_.columns.size();
  const std::size_t half = ceil_div(width, 2);
  double* products = work + 2 * kTileSize;
  std::array<double, kTileRows> squares{};
  for (std::size_t first = 0; first < half; first += kTileColumns) {
    const std::size_t count = std::min(kTileColumns, half - first);
    const std::size_t pairs = std::min(count, width / 2 - first);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (row + 2 < rows.size()) {
        prefetch(cells(rows.begin + row + 2, {first, first + pairs}));
        prefetch(cells(rows.begin + row + 2, {width - first - pairs, width - first}));
      }
      double* sums = work + row * kTileStride;
      double* differences = sums + kTileSize;
      squares[row] += fold_cells(cells(rows.begin + row, {first, first + pairs}),
                                 cells(rows.begin + row, {width - first - pairs, width - first}),
                                 base_, sums, differences, simd);
      if (pairs < count) {
        const Cells middle = cells(rows.begin + row, {half - 1, half});
        squares[row] +=
            fold_cells(middle, middle, base_, sums + pairs, differences + pairs, simd) / 2;
        sums[pairs] /= 2;
      }
      if (!std::isfinite(squares[row])) return false;
    }
    for (const std::size_t parity : {0U, 1U}) {
      const MultiDoubleMatrix& table = table_.halves[parity];
      multiply({work + parity * kTileSize, kTileStride, table[first].data, table.stride(),
                products + parity * kOddProducts, kMaxPowers, rows.size(), count, table.columns(),
                first > 0},
               simd);
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row, products += kMaxPowers) {
    records = std::copy_n(table_.tile_sums[table_.tile_sums.rows() - 1].data,
                          table_.powers->columns(), records);
    for (std::size_t k = 0; k <= table_.degree; ++k) {
      *records++ = products[k % 2 * kOddProducts + k / 2];
    }
    *records++ = static_cast<double>(width);
    *records++ = squares[row];
  }
  return true;
}

void RowSums::compute(const HostPiece& piece, Job& job) {
  Buffer<double> work(2 * kTileSize + kTileRows * kMaxPowers);
  const std::size_t width = table_.columns.size();
  const bool may_fold = !table_.halves.empty() && strip_.weights.empty();
  for (std::size_t top = piece.items.begin; top < piece.items.end; top += kTileRows) {
    const Range rows{top, std::min(top + kTileRows, piece.items.end)};
    double* records = reinterpret_cast<double*>(piece.outputs[0]) + top * record_size();
    if (may_fold && add_mirrored(rows, records, work.data(), job.simd())) continue;
    std::fill_n(records, rows.size() * record_size(), 0);
    for (std::size_t left = 0; left < width; left += kTileColumns) {
      add_tile(rows, {left, std::min(left + kTileColumns, width)}, records, work.data(),
               job.simd());
    }
  }
}

void RowSums::launch_parts(DevicePiece& piece, const DeviceBuffer& records) const {
  const std::size_t first = piece.items.begin * strip_.grid->columns + table_.columns.begin;
  const BufferView& weights = piece.inputs.back();  // The table stands in if there are none.
  piece.launch({
      .kernel = "trend_rows",
      .groups = ceil_div(piece.items.size(), kRowsInGroup) * parts(),
      .arguments = {*piece.inputs[0].buffer, *weights.buffer, *piece.inputs[1].buffer, records,
                    piece.inputs[0].index_of(first, size_of(strip_.values.dtype())),
                    weights.index_of(first, sizeof(double)), word(parts()),
                    static_cast<std::int64_t>(strip_.grid->columns), base_,
                    word(piece.items.size()), word(table_.columns.size()),
                    word(table_.powers->stride()), word(table_.degree),
                    word(strip_.values.dtype() == DType::float32 ? 1 : 0),
                    word(strip_.weights.empty() ? 0 : 1)},
  });
}

PointSums::PointSums(const Array& points, Interval x, Interval y, double base, Degrees degrees)
    : SumTask({storage_of(points)}, ceil_div(points.shape()[0], kPointsInRecord),
              (2 * degrees.x + 1) * (2 * degrees.y + 1) + (degrees.x + 1) * (degrees.y + 1) + 2,
              kPointsInRecord / kPointsInPart),
      count_(points.shape()[0]),
      x_(x),
      y_(y),
      base_(base),
      degrees_(degrees) {}

TaskLayout PointSums::layout() {
  return with_traffic({
      .name = "point sums",
      .items = items(),
      .seconds_per_item =
          kSecondsPerProduct * static_cast<double>(kPointsInRecord * (record_size() + 200)),
      .needs_float64 = true,
  });
}

Range PointSums::points_of(Range items) const {
  return {items.begin * kPointsInRecord, std::min(items.end * kPointsInRecord, count_)};
}

Range PointSums::reads(std::size_t /*input*/, Range items) const {
  const Range points = points_of(items);
  return {points.begin * kPointWidth * sizeof(double), points.end * kPointWidth * sizeof(double)};
}

void PointSums::compute(const HostPiece& piece, Job& job) {
  const MultiDoubleMatrix across(2 * degrees_.x + 1, kPointsInBatch, 1, job.simd());
  const MultiDoubleMatrix down(2 * degrees_.y + 1, kPointsInBatch, 1, job.simd());
  const MultiDoubleMatrix weighed(down.rows() + 2, kPointsInBatch, 1, job.simd());
  const MultiDoubleSpan weights = weighed[down.rows()];
  const MultiDoubleSpan heights = weighed[down.rows() + 1];
  std::vector<double> sums(record_size());
  auto* records = reinterpret_cast<double*>(piece.outputs[0]);
  std::fill_n(records + piece.items.begin * sums.size(), piece.items.size() * sums.size(), 0);
  const Range all = points_of(piece.items);
  for (std::size_t first = all.begin; first < all.end; first += kPointsInBatch) {
    const std::size_t count = std::min(kPointsInBatch, all.end - first);
    const double* points = piece.input<double>(0) + first * kPointWidth;
    fill_chebyshev(across, x_, points, count, kPointWidth);
    fill_chebyshev(down, y_, points + 1, count, kPointWidth);
    double squares = 0;
    for (std::size_t at = 0; at < count; ++at, points += kPointWidth) {
      weights.data[at] = points[3];
      heights.data[at] = points[3] * (points[2] - base_);
      squares += heights.data[at] * (points[2] - base_);
    }
    const auto sum_up = [&](MultiDoubleSpan terms, std::size_t rows, std::size_t columns,
                            double* to) {
      for (std::size_t l = 0; l < rows; ++l) {
        weighed[l].clear();
        weighed[l].add_products(terms, down[l]);
      }
      multiply({weighed[0].data, kPointsInBatch, 1}, {across[0].data, kPointsInBatch, 1}, to, rows,
               count, columns, job);
      return to + rows * columns;
    };
    double* next = sum_up(weights, down.rows(), across.rows(), sums.data());
    next = sum_up(heights, degrees_.y + 1, degrees_.x + 1, next);
    std::ranges::copy(std::array{static_cast<double>(count), squares}, next);
    add_row(sums.data(), sums.size(), records + first / kPointsInRecord * sums.size());
  }
}

void PointSums::launch_parts(DevicePiece& piece, const DeviceBuffer& records) const {
  const Range points = points_of(piece.items);
  piece.launch({
      .kernel = "trend_points",
      .groups = piece.items.size() * parts(),
      .arguments = {*piece.inputs[0].buffer, records,
                    piece.inputs[0].index_of(points.begin * kPointWidth, sizeof(double)),
                    static_cast<std::int64_t>(points.size()), x_.origin(), x_.scale(), y_.origin(),
                    y_.scale(), base_, word(kPointsInPart), word(degrees_.x), word(degrees_.y)},
  });
}

}  // namespace inspan
