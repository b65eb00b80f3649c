#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory/buffer.h"
#include "core/system/simd.h"
#include "image/cascade/cpu/tile_layout.h"
#include "image/cascade/pyramid.h"
#include "image/transforms/resample.h"

namespace inspan {

/// Some of a level's windows, with all that the prefilter reads of them. It fits a core's second
/// cache. A window is named by its row in the tile times kTileColumns, plus its column.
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
  /// For each window, as PrefilterProgram defines it, or 1 for LBP. 0 once the window is rejected.
  Buffer<std::int16_t> contrasts;
  Buffer<std::int32_t> column_sums;  ///< Working rows.
  Buffer<std::uint16_t> diagonals;
};

}  // namespace inspan
