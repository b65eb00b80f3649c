#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/job.h"
#include "core/memory/buffer.h"
#include "ops/hough/edge_source.h"

namespace inspan {

constexpr std::size_t kBandPixels = 8;
/// Voting copies points 16 at a time, and may read this far past the last one.
constexpr std::size_t kPointPadding = 16;

/// The edge pixels as bits: a word for each tile of 8 x 8, whose bit 8 x + y is the pixel (x, y).
struct EdgeBits {
  EdgeBits(const EdgeImage& image, Job& job);

  std::size_t tiles_across;
  std::size_t tiles_down;
  Buffer<std::uint64_t> tiles;
  std::vector<std::uint32_t> count_in_tile_row;
  std::vector<std::uint32_t> count_in_tile_column;
  std::size_t count = 0;
};

/// The edge pixels, each as x + 65536 y, in bands of 8 rows or of 8 columns. Within a band they
/// are in order along it, so those in any stretch of a band lie together and are found at once.
struct PointBands {
  enum class Of : std::uint8_t { rows, columns };

  PointBands() = default;
  PointBands(const EdgeBits& bits, Of of, Job& job);

  [[nodiscard]] std::size_t bands() const { return band_start.size() - 1; }
  [[nodiscard]] std::span<const std::uint32_t> all() const {
    return {points.data(), band_start.back()};
  }

  std::size_t length = 0;  ///< Of a band, in pixels, rounded up to whole tiles.
  Buffer<std::uint32_t> points;
  std::vector<std::uint32_t> band_start{0};
  /// For each band, length + 1 entries: the points before each position, modulo 65536.
  Buffer<std::uint16_t> points_before;
};

}  // namespace inspan
