#include "terrain/polynomial/model_tiles.h"

#include <algorithm>

#include "core/memory/buffer.h"
#include "terrain/polynomial/mirror.h"
#include "terrain/polynomial/row_loops.h"
#include "terrain/polynomial/thin_product.h"

namespace inspan {
namespace {

constexpr std::size_t kTileRows = 24;
constexpr std::size_t kTileColumns = 264;  // Its rows fall in different sets of the cache.
constexpr std::size_t kTileSize = kTileRows * kTileColumns;
constexpr std::size_t kPanelColumns = 16384;  // Bounds the table of a very wide grid.

/// `series` has a row's coefficients in each row, and `across` the values that they multiply.
void fill_tile(const MultiDoubleMatrix& series, const MultiDoubleMatrix& across, Range columns,
               double* heights) {
  const SimdTarget simd = series[0].simd;
  if (across.rows() == 0) {
    std::fill_n(heights, kTileSize, 0);
  } else if (across.words() == 1) {
    multiply({series[0].data, series.stride(), &across[0].at(columns.begin), across.stride(),
              heights, kTileColumns, series.rows(), across.rows(), columns.size()},
             simd);
  } else {
    const MultiDoubleMatrix sums(1, columns.size(), across.words(), simd);
    for (std::size_t row = 0; row < series.rows(); ++row, heights += kTileColumns) {
      sums[0].clear();
      sums[0].add_combination(
          across.rows(), [&](std::size_t k) { return across[k].part(columns); },
          [&](std::size_t k) { return series[row].get(k); });
      for (std::size_t at = 0; at < columns.size(); ++at) heights[at] = sums[0].at(at);
    }
  }
}

}  // namespace

ModelTiles::ModelTiles(const Model& model, const Grid& grid, Range columns)
    : model_(model), grid_(grid), columns_(columns) {}

void ModelTiles::prepare(Range panel, SimdTarget simd) {
  if (panel.begin == panel_.begin && panel.end == panel_.end) return;
  panel_ = panel;
  const MultiDoubleMatrix& given = model_.coefficients;
  MultiDoubleMatrix coefficients(given.rows(), given.columns(), given.words(), simd);
  coefficients.add_scaled(given, 1);
  if (given.words() > 1 || !is_mirrored(grid_, model_.x, panel)) {
    across_ = {table_across(grid_, model_.x, panel, given.columns(), given.words(), simd)};
    coefficients_ = {coefficients};
    return;
  }
  const Range left{panel.begin, panel.begin + ceil_div(panel.size(), 2)};
  auto [even, odd] = rows_by_parity(table_across(grid_, model_.x, left, given.columns(), 1, simd));
  across_ = {std::move(even), std::move(odd)};
  const auto parts = rows_by_parity(coefficients.transposed());
  coefficients_ = {parts[0].transposed(), parts[1].transposed()};
}

void ModelTiles::take_plain(Range rows, const MultiDoubleMatrix& down, const Take& take) const {
  const MultiDoubleMatrix series = down * coefficients_[0];
  Buffer<double> heights(kTileSize);
  for (std::size_t first = 0; first < panel_.size(); first += kTileColumns) {
    const Range tile{first, std::min(first + kTileColumns, panel_.size())};
    fill_tile(series, across_[0], tile, heights.data());
    take(rows, {panel_.begin + tile.begin, panel_.begin + tile.end}, heights.data(), kTileColumns);
  }
}

void ModelTiles::take_mirrored(Range rows, const MultiDoubleMatrix& down, const Take& take) const {
  const MultiDoubleMatrix even_series = down * coefficients_[0];
  const MultiDoubleMatrix odd_series = down * coefficients_[1];
  Buffer<double> work(3 * kTileSize);
  double* left = work.data();
  double* odd = left + kTileSize;
  double* right = odd + kTileSize;
  const std::size_t half = across_[0].columns();
  for (std::size_t first = 0; first < half; first += kTileColumns) {
    const Range tile{first, std::min(first + kTileColumns, half)};
    fill_tile(even_series, across_[0], tile, left);
    fill_tile(odd_series, across_[1], tile, odd);
    for (std::size_t at = 0; at < rows.size() * kTileColumns; at += kTileColumns) {
      unfold(left + at, odd + at, right + at, tile.size(), down[0].simd);
    }
    take(rows, {panel_.begin + tile.begin, panel_.begin + tile.end}, left, kTileColumns);
    const std::size_t middle = tile.end == half ? panel_.size() % 2 : 0;  // It is taken already.
    take(rows, {panel_.end - tile.end + middle, panel_.end - tile.begin}, right + middle,
         kTileColumns);
  }
}

void ModelTiles::for_each(Range rows, Job& job, const Take& take) {
  const MultiDoubleMatrix& coefficients = model_.coefficients;
  for (std::size_t left = columns_.begin; left < columns_.end; left += kPanelColumns) {
    prepare({left, std::min(left + kPanelColumns, columns_.end)}, job.simd());
    job.parallel_for(rows.size(), kTileRows, [&](Range part) {
      const Range own{rows.begin + part.begin, rows.begin + part.end};
      const MultiDoubleMatrix down =
          table_down(grid_, model_.y, own, coefficients.rows(), coefficients.words(), job.simd())
              .transposed();
      across_.size() == 2 ? take_mirrored(own, down, take) : take_plain(own, down, take);
    });
  }
}

}  // namespace inspan
