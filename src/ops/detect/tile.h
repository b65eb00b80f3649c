#pragma once

#include <cstddef>
#include <cstdint>

#include "core/buffer.h"
#include "core/simd.h"
#include "ops/detect/pyramid.h"
#include "ops/detect/tile_layout.h"
#include "ops/image/resample.h"

namespace inspan {

/// Some of a level's windows, with all that the sieve reads of them. It fits a core's second cache.
/// A window is named by its row in the tile times kTileColumns, plus its column.
struct Tile {
  Tile(const CascadeModel& cascade, SimdTarget target);

  /// At most kTileRows and kTileColumns of windows.
  void fill(const PaddedGrey& image, const Level& level, Range window_rows, Range window_columns);

  [[nodiscard]] const std::uint16_t* sums_of(std::size_t window) const {
    return &sums[window / kTileColumns * layout.step * layout.stride + window % kTileColumns];
  }

  const CascadeModel& model;
  SimdTarget simd;
  Resampler resampler;
  TileLayout layout;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t width = 0;  ///< In pixels.
  std::size_t height = 0;
  std::size_t pixel_stride;
  Buffer<std::uint8_t> pixels;
  Buffer<std::uint16_t> sums;
  /// For each window, as SieveProgram defines it, or 1 for LBP. 0 once the window is rejected.
  Buffer<std::int16_t> contrasts;
  Buffer<std::int32_t> column_sums;  ///< Working rows.
  Buffer<std::uint16_t> diagonals;
};

}  // namespace inspan
