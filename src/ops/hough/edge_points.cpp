#include "ops/hough/edge_points.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hough/edge_points.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little, "tiles are written as bytes");

/// Fills the tile rows, and adds their points to `in_column`.
void pack_tiles(const EdgeImage& image, Range tile_rows, EdgeBits& bits, std::uint32_t* in_column) {
  const std::size_t height = image.pixels.shape()[0];
  const std::size_t width = image.pixels.shape()[1];
  const std::uint8_t background = image.background;
  for (std::size_t band = tile_rows.begin; band < tile_rows.end; ++band) {
    const std::uint8_t* pixels = &image.pixels.values<std::uint8_t>()[band * kBandPixels * width];
    const std::size_t rows = std::min(kBandPixels, height - band * kBandPixels);
    std::uint64_t* tiles = &bits.tiles[band * bits.tiles_across];
    tiles[bits.tiles_across - 1] = 0;
    const auto pack = [&](auto d, std::size_t x) HWY_ATTR {
      auto column = hn::Zero(d);
      for (std::size_t y = rows; y-- > 0;) {
        const auto is_background = hn::LoadU(d, pixels + y * width + x) == hn::Set(d, background);
        column = column + column + hn::IfThenZeroElse(is_background, hn::Set(d, 1));
      }
      hn::StoreU(column, d, reinterpret_cast<std::uint8_t*>(tiles) + x);
    };
    const hn::ScalableTag<std::uint8_t> d;
    if (width >= hn::Lanes(d)) {
      for (std::size_t x = 0; x < width; x += hn::Lanes(d)) {
        pack(d, std::min(x, width - hn::Lanes(d)));
      }
    } else {
      for (std::size_t x = 0; x < width; ++x) pack(hn::CappedTag<std::uint8_t, 1>(), x);
    }

    std::uint32_t in_row = 0;
    for (std::size_t tile = 0, count = bits.tiles_across; tile < count; ++tile) {
      const auto points = static_cast<std::uint32_t>(hwy::PopCount(tiles[tile]));
      in_row += points;
      in_column[tile] += points;
    }
    bits.count_in_tile_row[band] = in_row;
  }
}

/// Swaps x and y in a tile.
HWY_INLINE std::uint64_t transposed(std::uint64_t tile) {
  const auto exchange = [&](unsigned distance, std::uint64_t mask) {
    const std::uint64_t differing = (tile ^ (tile >> distance)) & mask;
    tile ^= differing ^ (differing << distance);
  };
  exchange(7, 0x00AA00AA00AA00AAULL);
  exchange(14, 0x0000CCCC0000CCCCULL);
  exchange(28, 0x00000000F0F0F0F0ULL);
  return tile;
}

/// Byte i of the result counts the bits in the bytes below byte i.
HWY_INLINE std::uint64_t bits_before_each_byte(std::uint64_t tile) {
  tile -= (tile >> 1U) & 0x5555555555555555ULL;
  tile = (tile & 0x3333333333333333ULL) + ((tile >> 2U) & 0x3333333333333333ULL);
  return ((tile + (tile >> 4U)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010100ULL;
}

/// Lists a tile's points with no branch that depends on their number, which would be mispredicted.
HWY_INLINE void list_tile_with_surplus(std::uint64_t tile, std::uint32_t corner,
                                       const std::uint32_t* place_of_bit, std::uint32_t* next) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<std::uint32_t> d;
  for (std::size_t bit = 0; bit < 64; bit += hn::Lanes(d)) {
    const hn::Mask<decltype(d)> is_set{static_cast<__mmask16>(tile >> bit)};
    hn::StoreU(hn::Compress(hn::LoadU(d, place_of_bit + bit), is_set) + hn::Set(d, corner), d,
               next);
    next += hwy::PopCount(static_cast<std::uint16_t>(tile >> bit));
  }
#else
  while (tile != 0) {
    for (int step = 0; step < 8; ++step, tile &= tile - 1) {
      *next++ = corner + place_of_bit[hwy::Num0BitsBelowLS1Bit_Nonzero64(tile | 1ULL << 63U)];
    }
  }
#endif
}

template <bool kOfRows>
HWY_INLINE void list_band(const EdgeBits& bits, std::size_t band, PointBands& bands) {
  constexpr std::uint32_t kAlong = kOfRows ? 1 : 65536;
  constexpr std::uint32_t kAcross = kOfRows ? 65536 : 1;
  static constexpr auto kPlaceOfBit = [] {
    std::array<std::uint32_t, 64> places{};
    for (std::uint32_t bit = 0; bit < 64; ++bit) places[bit] = bit / 8 * kAlong + bit % 8 * kAcross;
    return places;
  }();

  const std::uint64_t* tiles = &bits.tiles[kOfRows ? band * bits.tiles_across : band];
  const std::size_t tile_step = kOfRows ? 1 : bits.tiles_across;
  std::uint32_t* const first = bands.points.data() + bands.band_start[band];
  const std::size_t total = bands.band_start[band + 1] - bands.band_start[band];
  std::uint16_t* before = &bands.points_before[band * (bands.length + 1)];
  auto corner = static_cast<std::uint32_t>(band * kBandPixels) * kAcross;
  std::size_t listed = 0;
  const hn::CappedTag<std::uint16_t, kBandPixels> d;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  for (std::size_t at = 0, count = bands.length / kBandPixels; at < count; ++at) {
    std::uint64_t tile = kOfRows ? tiles[at] : transposed(tiles[at * tile_step]);
    const auto counts = std::bit_cast<std::array<std::uint8_t, 8>>(bits_before_each_byte(tile));
    for (std::size_t x = 0; x < kBandPixels; x += hn::Lanes(d)) {
      hn::StoreU(hn::PromoteTo(d, hn::LoadU(bytes, &counts[x])) +
                     hn::Set(d, static_cast<std::uint16_t>(listed)),
                 d, before + at * kBandPixels + x);
    }

    std::uint32_t* next = first + listed;
    listed += hwy::PopCount(tile);
    // The fast way writes a surplus, which is written over later, so it must stay in this band.
    if (listed + kPointPadding <= total) {
      list_tile_with_surplus(tile, corner, kPlaceOfBit.data(), next);
    } else {
      for (; tile != 0; tile &= tile - 1) {
        *next++ = corner + kPlaceOfBit[hwy::Num0BitsBelowLS1Bit_Nonzero64(tile)];
      }
    }
    corner += kBandPixels * kAlong;
  }
  before[bands.length] = static_cast<std::uint16_t>(listed);
}

void list_points(const EdgeBits& bits, PointBands::Of of, Range range, PointBands& bands) {
  for (std::size_t band = range.begin; band < range.end; ++band) {
    if (of == PointBands::Of::rows) {
      list_band<true>(bits, band, bands);
    } else {
      list_band<false>(bits, band, bands);
    }
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

/// About 20 microseconds of work, and a whole cache line of tiles for bands of columns.
std::size_t bands_per_piece(std::size_t tiles_in_band) {
  return round_up(ceil_div(1900, tiles_in_band), 8);
}

}  // namespace

EdgeBits::EdgeBits(const EdgeImage& image, Job& job)
    : tiles_across(ceil_div(image.pixels.shape()[1], kBandPixels)),
      tiles_down(ceil_div(image.pixels.shape()[0], kBandPixels)),
      tiles(tiles_across * tiles_down),
      count_in_tile_row(tiles_down),
      count_in_tile_column(tiles_across) {
  const auto pack = INSPAN_SIMD_TABLE(pack_tiles)[job.simd()];
  std::mutex mutex;
  job.parallel_for(tiles_down, bands_per_piece(tiles_across), [&](Range rows) {
    std::vector<std::uint32_t> in_column(tiles_across);
    pack(image, rows, *this, in_column.data());
    const std::scoped_lock lock(mutex);
    std::ranges::transform(in_column, count_in_tile_column, count_in_tile_column.begin(),
                           std::plus());
  });
  for (const std::uint32_t in_row : count_in_tile_row) count += in_row;
}

PointBands::PointBands(const EdgeBits& bits, Of of, Job& job)
    : length(kBandPixels * (of == Of::rows ? bits.tiles_across : bits.tiles_down)),
      points(bits.count + kPointPadding) {
  for (const std::uint32_t count :
       of == Of::rows ? bits.count_in_tile_row : bits.count_in_tile_column) {
    band_start.push_back(band_start.back() + count);
  }
  std::fill_n(&points[bits.count], kPointPadding, 0);
  points_before = Buffer<std::uint16_t>(bands() * (length + 1));
  const auto list = INSPAN_SIMD_TABLE(list_points)[job.simd()];
  job.parallel_for(bands(), bands_per_piece(length / kBandPixels),
                   [&](Range range) { list(bits, of, range, *this); });
}

}  // namespace inspan
#endif
