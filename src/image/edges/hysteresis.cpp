#include "image/edges/hysteresis.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/memory/buffer.h"

namespace inspan {
namespace {

/// 8 x 8 pixels. Byte c is column c, and its bit r is row r, so a row of pixels goes to and from a
/// row of tiles with no shuffling.
using Tile = std::uint64_t;
static_assert(std::endian::native == std::endian::little, "tiles are written as bytes");

constexpr std::size_t kSide = 8;
constexpr std::size_t kRowsPerBand = 8 * kSide;
constexpr Tile kTopRow = 0x0101010101010101;
constexpr Tile kBottomRow = kTopRow << 7U;

/// The pixels, and those to their left and right.
Tile widened(Tile pixels) {
  return pixels | pixels << 8U | pixels >> 8U;
}

/// The pixels, and those above and below them.
Tile heightened(Tile pixels) {
  return pixels | (pixels & ~kBottomRow) << 1U | (pixels & ~kTopRow) >> 1U;
}

/// The pixels on edges, and the weak ones that may yet join them, in a frame of empty tiles.
class EdgeTiles {
 public:
  EdgeTiles(std::size_t width, std::size_t height)
      : width_(width),
        stride_(ceil_div(width, kSide) + 2),
        edges_((ceil_div(height, kSide) + 2) * stride_, 0),
        weak_(edges_.size(), 0) {}

  void read_row(std::size_t y, const std::int16_t* ridges, std::int16_t low, std::int16_t high) {
    auto* edges = reinterpret_cast<std::uint8_t*>(&edges_[first_of(y) + 1]);
    auto* weak = reinterpret_cast<std::uint8_t*>(&weak_[first_of(y) + 1]);
    const std::uint8_t bit = bit_of(y);
    for (std::size_t x = 0, width = width_; x < width; ++x) {
      const std::uint8_t is_strong = ridges[x] > high ? bit : 0;
      const std::uint8_t is_weak = ridges[x] > low ? bit ^ is_strong : 0;
      edges[x] |= is_strong;
      weak[x] |= is_weak;
    }
  }

  void write_row(std::size_t y, std::uint8_t* mask) const {
    const auto* edges = reinterpret_cast<const std::uint8_t*>(&edges_[first_of(y) + 1]);
    const std::uint8_t bit = bit_of(y);
    std::transform(edges, edges + width_, mask,
                   [bit](std::uint8_t column) { return (column & bit) != 0 ? 255 : 0; });
  }

  /// Follows the edges in the rows `from` as far as they go in the rows `within`.
  void spread(Range from, Range within) {
    const Range allowed = tiles_of(within);
    const Range seeds = tiles_of(from);
    std::vector<std::size_t> stack;
    for (std::size_t tile = seeds.begin; tile < seeds.end; ++tile) {
      if (edges_[tile] != 0) spread_from(tile, allowed, stack);
    }
  }

 private:
  static std::uint8_t bit_of(std::size_t y) { return static_cast<std::uint8_t>(1U << y % kSide); }

  [[nodiscard]] std::size_t first_of(std::size_t y) const { return (y / kSide + 1) * stride_; }

  [[nodiscard]] Range tiles_of(Range rows) const {
    return {first_of(rows.begin), first_of(rows.end - 1) + stride_};
  }

  /// A tile is stacked only when it gains a pixel, so the time is linear however an edge winds.
  void spread_from(std::size_t seed, Range allowed, std::vector<std::size_t>& stack) {
    std::size_t waiting = 0;
    // Which neighbours gain is a coin toss to the processor, so this has no branch on it.
    const auto touch = [&](std::size_t tile, Tile touched) {
      const Tile gained = weak_[tile] & touched;
      weak_[tile] ^= gained;
      edges_[tile] |= gained;
      stack[waiting] = tile;
      waiting += static_cast<std::size_t>(gained != 0);
    };
    const auto touch_sides = [&](std::size_t tile, Tile touched) {
      touch(tile - 1, touched << 56U);
      touch(tile + 1, touched >> 56U);
    };
    const auto touch_level = [&](std::size_t tile, Tile touched) {
      if (tile < allowed.begin || tile >= allowed.end) return;
      touch(tile, widened(touched));
      touch_sides(tile, touched);
    };
    for (std::size_t tile = seed;; tile = stack[--waiting]) {
      if (stack.size() < waiting + 9) stack.resize(2 * waiting + 64);
      const Tile edges = fill(tile);
      touch_level(tile - stride_, (edges & kTopRow) << 7U);
      touch_sides(tile, heightened(edges));
      touch_level(tile + stride_, (edges & kBottomRow) >> 7U);
      if (waiting == 0) return;
    }
  }

  /// Follows the edges inside one tile, and returns them.
  Tile fill(std::size_t tile) {
    Tile edges = edges_[tile];
    Tile weak = weak_[tile];
    while (const Tile gained = weak & widened(heightened(edges))) {
      weak ^= gained;
      edges |= gained;
    }
    weak_[tile] = weak;
    return edges_[tile] = edges;
  }

  std::size_t width_;
  std::size_t stride_;
  Buffer<Tile> edges_;
  Buffer<Tile> weak_;
};

}  // namespace

void hysteresis(std::span<const std::int16_t> ridges, std::size_t width, std::int16_t low,
                std::int16_t high, std::uint8_t* mask, Job& job) {
  const std::size_t height = ridges.size() / width;
  EdgeTiles tiles(width, height);
  job.parallel_for(height, kRowsPerBand, [&](Range rows) {
    for (std::size_t y = rows.begin; y < rows.end; ++y) {
      tiles.read_row(y, &ridges[y * width], low, high);
    }
    tiles.spread(rows, rows);
  });
  // Threads keep to their own bands, so edges that cross between bands are followed here.
  for (std::size_t y = kRowsPerBand; y < height; y += kRowsPerBand) {
    job.checkpoint();
    tiles.spread({y - 1, y + 1}, {0, height});
  }
  job.parallel_for(height, kRowsPerBand, [&](Range rows) {
    for (std::size_t y = rows.begin; y < rows.end; ++y) tiles.write_row(y, &mask[y * width]);
  });
}

}  // namespace inspan
