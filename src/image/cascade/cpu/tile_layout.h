#pragma once

#include <cstddef>
#include <cstdint>

#include "core/numbers.h"
#include "image/cascade/model.h"

// Where the prefilter finds the corners of its windows. Integrals are kept modulo 2^16, which
// doubles the windows in a vector and still gives the exact sum of a box of up to 257 pixels.

namespace inspan {

constexpr std::size_t kTileColumns = 256;  ///< Of windows.
constexpr std::size_t kTileRows = 96;
constexpr std::size_t kBatchWindows = 32;  ///< No vector has more lanes.

/// A tile's integrals. Each row has the upright one's entries, then the tilted one's. At a step of
/// 2 each of those is split into its even and odd columns, so that neighbouring windows' corners
/// are neighbours in memory.
struct TileLayout {
  TileLayout(const CascadeModel& model, std::size_t window_step)
      : step(window_step),
        run(round_up(kTileColumns + static_cast<std::size_t>(model.window.width) / step + 1,
                     kBatchWindows) +
            kBatchWindows),
        stride((model.has_tilted ? 2 : 1) * step * run) {}

  [[nodiscard]] std::size_t offset(Corner corner, bool is_tilted) const {
    const auto x = static_cast<std::size_t>(corner.x);
    return static_cast<std::size_t>(corner.y) * stride + ((is_tilted ? step : 0) + x % step) * run +
           x / step;
  }

  std::size_t step;
  std::size_t run;  ///< Entries for the columns of one parity, with a vector to spare.
  std::size_t stride;
};

/// Copies of the integrals under a batch of scattered windows, with the same corner of all of them
/// side by side. A row has the even columns, then the odd, whatever the step.
struct BatchLayout {
  BatchLayout(const CascadeModel& model, std::size_t window_step)
      : step(window_step),
        columns(static_cast<std::size_t>(model.window.width) + 1),
        rows(static_cast<std::size_t>(model.window.height) + 1),
        planes(model.has_tilted ? 2 : 1) {}

  [[nodiscard]] std::size_t columns_of(std::size_t parity) const {
    return ceil_div(columns - parity, step);
  }
  [[nodiscard]] std::size_t offset(Corner corner, bool is_tilted) const {
    const auto x = static_cast<std::size_t>(corner.x);
    const std::size_t row = static_cast<std::size_t>(corner.y) * planes + (is_tilted ? 1 : 0);
    return (row * columns + x % step * columns_of(0) + x / step) * kBatchWindows;
  }

  std::size_t step;
  std::size_t columns;
  std::size_t rows;
  std::size_t planes;
};

}  // namespace inspan
