#include "ops/trend/sum_tasks.h"

#include <algorithm>
#include <cstring>

#include "core/buffer.h"
#include "ops/trend/samples.h"

namespace inspan {
namespace {

constexpr std::size_t kTileRows = 24;
constexpr std::size_t kTileColumns = 512;
constexpr std::size_t kRowsInGroup = 8;  // ROWS_AT_ONCE in sums.cl.
constexpr std::size_t kPointsInRecord = 1024;
constexpr std::size_t kPointsInBatch = 256;
constexpr double kSecondsPerProduct = 0.06e-9;

StoragePtr storage_of(const Array& array) {
  return std::make_shared<Storage>(
      std::shared_ptr<const void>(std::make_shared<Array>(array), array.bytes().data()),
      array.bytes().size(), true);
}

std::vector<StoragePtr> inputs_of(const Batch& strip,
                                  const std::shared_ptr<const WideMatrix>& table) {
  std::vector<StoragePtr> inputs = {
      storage_of(strip.values),
      std::make_shared<Storage>(std::shared_ptr<const void>(table, (*table)[0].data),
                                table->rows() * table->stride() * sizeof(double))};
  if (!strip.weights.empty()) inputs.push_back(storage_of(strip.weights));
  return inputs;
}

std::uint32_t word(std::size_t value) {
  return static_cast<std::uint32_t>(value);
}

/// The index, in a window's buffer, of an element of its array.
std::int64_t index_in(const Window& window, std::size_t element, std::size_t element_bytes) {
  return static_cast<std::int64_t>(element) - window.origin(element_bytes);
}

void add_rows(const double* from, std::size_t rows, std::size_t width, double* to,
              std::size_t stride) {
  for (std::size_t row = 0; row < rows; ++row, from += width, to += stride) {
    std::transform(from, from + width, to, to, std::plus());
  }
}

bool agrees(SumTask& task, DeviceSlot& slot, const Program& program, Job& trial) {
  const auto doubles = [](const std::vector<std::byte>& bytes) {
    std::vector<double> values(bytes.size() / sizeof(double));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  };
  const std::vector<double> expected = doubles(task.answer_on_cpu(trial));
  return std::ranges::equal(expected, doubles(task.answer_on(slot, program, trial)),
                            [](double one, double other) { return std::abs(one - other) < 1e-9; });
}

}  // namespace

KernelSource sums_kernel() {
  return {
      "trend/sums.cl",
#include "ops/trend/sums.cl.inc"
  };
}

SumTask::SumTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t record_size)
    : StoredTask(std::move(inputs),
                 std::make_shared<Storage>(items * record_size * sizeof(double))),
      items_(items),
      record_size_(record_size) {
  send_output_to_host();
}

std::span<const double> SumTask::records(Job& job) {
  return {reinterpret_cast<const double*>(output()->read({0, output()->bytes()}, job)),
          items_ * record_size_};
}

Range SumTask::writes(Range items) const {
  return {items.begin * record_size_ * sizeof(double), items.end * record_size_ * sizeof(double)};
}

std::int64_t SumTask::first_record(const DevicePiece& piece) const {
  return index_in(piece.output, piece.items.begin * record_size_, sizeof(double));
}

bool SumTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const Grid grid{11, 13};
  const Axis axis{0, 12};
  const Array weights = made_up_hills(11, 13, false);
  const Batch single{&grid, {0, 11}, {1, 12}, made_up_hills(11, 13, true)};
  const Batch weighted{&grid, {0, 11}, {0, 13}, as_float64(single.values), weights};
  RowSums plain_rows(single, single.columns, axis, 0.5, 3, trial.simd());
  RowSums weighted_rows(weighted, weighted.columns, axis, 0.5, 2, trial.simd());
  PointSums points(centres_of(grid, {0, 5}, weights, weights), axis, axis, 0.5, {3, 2});
  return agrees(plain_rows, slot, program, trial) && agrees(weighted_rows, slot, program, trial) &&
         agrees(points, slot, program, trial);
}

RowSums::RowSums(const Batch& strip, Range columns, Axis axis, double base, std::size_t degree,
                 SimdTarget simd)
    : RowSums(strip, columns, base, degree,
              std::make_shared<const WideMatrix>(
                  table_across(*strip.grid, axis, columns, 2 * degree + 1, 1, simd).transposed())) {
}

RowSums::RowSums(const Batch& strip, Range columns, double base, std::size_t degree,
                 const std::shared_ptr<const WideMatrix>& table)
    : SumTask(inputs_of(strip, table), strip.rows.size(), 3 * degree + 4),
      strip_(strip),
      columns_(columns),
      base_(base),
      degree_(degree),
      table_(table),
      full_sums_(ceil_div(columns.size(), kTileColumns) * table->columns()) {
  const std::size_t powers = table->columns();
  for (std::size_t column = 0; column < columns.size(); ++column) {
    add_rows((*table)[column].data, 1, powers, &full_sums_[column / kTileColumns * powers], 0);
  }
}

TaskLayout RowSums::layout() {
  return with_traffic({
      .name = "row sums",
      .items = items(),
      .grain = kTileRows,
      .seconds_per_item =
          kSecondsPerProduct * static_cast<double>(columns_.size() * (degree_ + 16)),
      .needs_float64 = true,
  });
}

Range RowSums::reads(std::size_t input, Range items) const {
  const std::size_t bytes = inputs()[input]->bytes();
  if (input == 1) return {0, bytes};
  return {bytes / this->items() * items.begin, bytes / this->items() * items.end};
}

void RowSums::add_tile(Range rows, Range part, double* records, double* work, Job& job) const {
  const std::size_t powers = 2 * degree_ + 1;
  const std::size_t size = record_size();
  double* weights = work;
  double* weighted = weights + kTileRows * kTileColumns;
  double* products = weighted + kTileRows * kTileColumns;
  std::array<std::size_t, kTileRows> uneven_rows{};
  std::size_t uneven = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Cells cells = strip_.cells(strip_.rows.begin + rows.begin + row,
                                     {columns_.begin + part.begin, columns_.begin + part.end});
    const CellTotals totals = weigh_cells(cells, base_, weights + uneven * kTileColumns,
                                          weighted + row * kTileColumns, job.simd());
    double* record = records + row * size;
    record[size - 2] += totals.count;
    record[size - 1] += totals.squares;
    if (cells.weights == nullptr && totals.count == static_cast<double>(part.size())) {
      add_rows(&full_sums_[part.begin / kTileColumns * powers], 1, powers, record, 0);
    } else if (totals.count > 0) {
      uneven_rows[uneven++] = row;
    }
  }
  const Factor table{(*table_)[part.begin].data, 1, table_->stride()};
  multiply({weighted, kTileColumns, 1}, table, products, rows.size(), part.size(), degree_ + 1,
           job);
  add_rows(products, rows.size(), degree_ + 1, records + powers, size);
  if (uneven == 0) return;
  multiply({weights, kTileColumns, 1}, table, products, uneven, part.size(), powers, job);
  for (std::size_t at = 0; at < uneven; ++at) {
    add_rows(products + at * powers, 1, powers, records + uneven_rows[at] * size, 0);
  }
}

void RowSums::compute(const HostPiece& piece, Job& job) {
  Buffer<double> work(kTileRows * (2 * kTileColumns + record_size()));
  for (std::size_t top = piece.items.begin; top < piece.items.end; top += kTileRows) {
    const Range rows{top, std::min(top + kTileRows, piece.items.end)};
    double* records = reinterpret_cast<double*>(piece.output) + top * record_size();
    std::fill_n(records, rows.size() * record_size(), 0);
    for (std::size_t left = 0; left < columns_.size(); left += kTileColumns) {
      add_tile(rows, {left, std::min(left + kTileColumns, columns_.size())}, records, work.data(),
               job);
    }
  }
}

void RowSums::compute(DevicePiece& piece) const {
  const std::size_t first = piece.items.begin * strip_.grid->columns + columns_.begin;
  const Window& weights = piece.inputs.back();  // The table stands in if there are none.
  piece.launch({
      .kernel = "trend_rows",
      .groups = ceil_div(piece.items.size(), kRowsInGroup),
      .group_size = 128,
      .arguments = {*piece.inputs[0].buffer, *weights.buffer, *piece.inputs[1].buffer,
                    *piece.output.buffer,
                    index_in(piece.inputs[0], first, size_of(strip_.values.dtype())),
                    index_in(weights, first, sizeof(double)), first_record(piece),
                    static_cast<std::int64_t>(strip_.grid->columns), base_,
                    word(piece.items.size()), word(columns_.size()), word(table_->stride()),
                    word(degree_), word(strip_.values.dtype() == DType::float32 ? 1 : 0),
                    word(strip_.weights.empty() ? 0 : 1)},
  });
}

PointSums::PointSums(const Array& points, Axis x, Axis y, double base, Degrees degrees)
    : SumTask({storage_of(points)}, ceil_div(points.shape()[0], kPointsInRecord),
              (2 * degrees.x + 1) * (2 * degrees.y + 1) + (degrees.x + 1) * (degrees.y + 1) + 2),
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
  const WideMatrix across(2 * degrees_.x + 1, kPointsInBatch, 1, job.simd());
  const WideMatrix down(2 * degrees_.y + 1, kPointsInBatch, 1, job.simd());
  const WideMatrix weighed(down.rows() + 2, kPointsInBatch, 1, job.simd());
  const WideRun weights = weighed[down.rows()];
  const WideRun heights = weighed[down.rows() + 1];
  std::vector<double> sums(record_size());
  auto* records = reinterpret_cast<double*>(piece.output);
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
    const auto sum_up = [&](WideRun terms, std::size_t rows, std::size_t columns, double* to) {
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
    add_rows(sums.data(), 1, sums.size(), records + first / kPointsInRecord * sums.size(), 0);
  }
}

void PointSums::compute(DevicePiece& piece) const {
  const Range points = points_of(piece.items);
  piece.launch({
      .kernel = "trend_points",
      .groups = piece.items.size(),
      .arguments = {*piece.inputs[0].buffer, *piece.output.buffer,
                    index_in(piece.inputs[0], points.begin * kPointWidth, sizeof(double)),
                    first_record(piece), static_cast<std::int64_t>(points.size()), x_.origin(),
                    x_.scale(), y_.origin(), y_.scale(), base_, word(kPointsInRecord),
                    word(degrees_.x), word(degrees_.y)},
  });
}

}  // namespace inspan
