#include "image/cascade/cpu/tile.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "image/cascade/cpu/prefilter_program.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/cascade/cpu/tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
void integrate(Tile& /*tile*/) {}  // Without vectors there is no prefilter.
#else

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::uint16_t>;
using Ints = hn::ScalableTag<std::int32_t>;
constexpr std::size_t kInts = hn::MaxLanes(Ints());

/// Running sums over lanes of 32 bits, from one vector to the next. `D` tells how they are added.
template <class D>
class RunningSum {
 public:
  // A default member initialiser would be compiled for the wrong target.
  HWY_INLINE RunningSum() : carry_(hn::Zero(D())) {}

  /// The sums of all the lanes before each.
  HWY_INLINE hn::Vec<D> before(hn::Vec<D> values) {
    const auto up_to = add_earlier<1>(values);
    const auto sums = up_to - values + carry_;
    carry_ = carry_ + pick(up_to, hn::Set(Ints(), kInts - 1));
    return sums;
  }

 private:
  static HWY_INLINE hn::Vec<D> pick(hn::Vec<D> values, hn::Vec<Ints> lanes) {
    return hn::BitCast(
        D(), hn::TableLookupLanes(hn::BitCast(Ints(), values), hn::IndicesFromVec(Ints(), lanes)));
  }

  template <int kReach>
  static HWY_INLINE hn::Vec<D> add_earlier(hn::Vec<D> values) {
    if constexpr (kReach >= kInts) {
      return values;
    } else {
      alignas(64) static constexpr std::array<std::int32_t, 16> kLanes = {
          0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const auto from = hn::Load(Ints(), kLanes.data()) - hn::Set(Ints(), kReach);
      const auto earlier = hn::AndNot(hn::BitCast(D(), hn::BroadcastSignBit(from)),
                                      pick(values, from & hn::Set(Ints(), kInts - 1)));
      return add_earlier<2 * kReach>(values + earlier);
    }
  }

  hn::Vec<D> carry_;
};

/// The pixels of as many windows as `d` has lanes: at a step of 2 the even ones, then the odd.
template <std::size_t kStep, class D>
HWY_INLINE std::array<hn::Vec<D>, kStep> load_pixels(D d, const std::uint8_t* pixels) {
  if constexpr (kStep == 1) {
    return {hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, D>(), pixels))};
  } else {
    const hn::Rebind<std::uint16_t, D> words;
    const auto loaded = hn::LoadU(words, reinterpret_cast<const std::uint16_t*>(pixels));
    hn::Vec<D> pairs;
    if constexpr (sizeof(hn::TFromD<D>) == 2) {
      pairs = loaded;
    } else {
      pairs = hn::PromoteTo(d, loaded);
    }
    return {pairs & hn::Set(d, 255), hn::ShiftRight<8>(pairs)};
  }
}

template <std::size_t kStep>
void sum_upright(Tile& tile) {
  const Words d;
  const hn::ScalableTag<std::uint32_t> pairs;
  const std::size_t stride = tile.layout.stride;
  const std::size_t run = tile.layout.run;
  const std::size_t entries = tile.width / kStep + 1;
  std::fill_n(tile.sums.data(), stride, 0);
  for (std::size_t y = 0; y < tile.height; ++y) {
    const std::uint8_t* pixels = &tile.pixels[y * tile.pixel_stride];
    std::uint16_t* above = &tile.sums[y * stride];
    RunningSum<Words> running;
    for (std::size_t at = 0; at < entries; at += hn::Lanes(d)) {
      const auto parts = load_pixels<kStep>(d, pixels + kStep * at);
      const auto values = hn::BitCast(pairs, kStep == 1 ? parts[0] : parts[0] + parts[kStep - 1]);
      const auto firsts = hn::BitCast(d, hn::ShiftLeft<16>(values));
      const auto totals =
          hn::BitCast(d, values) + firsts + hn::BitCast(d, hn::ShiftRight<16>(values));
      auto before = running.before(totals) + firsts;
      for (std::size_t parity = 0; parity < kStep; ++parity) {
        std::uint16_t* entry = above + parity * run + at;
        hn::Store(hn::Load(d, entry) + before, d, entry + stride);
        before = before + parts[parity];
      }
    }
  }
}

/// As WindowClassifier::sum_tilted does. Each row of diagonals is made from the one before, a
/// column aside.
void sum_tilted(Tile& tile) {
  const Words d;
  const TileLayout& layout = tile.layout;
  const std::size_t row = layout.step * layout.run;
  const auto column = [&](std::size_t x) { return layout.offset({static_cast<int>(x), 0}, false); };
  std::ranges::fill(tile.diagonals.span(), 0);
  std::uint16_t* old_edges = &tile.diagonals[kBatchWindows];
  std::uint16_t* new_edges = old_edges + 2 * row;
  for (std::size_t y = 1; y <= tile.height; ++y, std::swap(old_edges, new_edges)) {
    std::uint16_t* below = &tile.sums[y * layout.stride];
    const std::uint16_t* above = below - layout.stride;
    for (std::size_t parity = 0; parity < layout.step; ++parity) {
      const std::size_t here = column(parity);
      const std::size_t right = column(parity + 1);
      for (std::size_t at = 0; at <= tile.width / layout.step; at += hn::Lanes(d)) {
        const auto running = hn::Load(d, below + here + at) - hn::Load(d, above + here + at);
        const auto right_edge = hn::LoadU(d, old_edges + right + at) + running;
        const auto left_edge = hn::Load(d, old_edges + row + here + at) + running;
        hn::Store(right_edge, d, new_edges + here + at);
        hn::StoreU(left_edge, d, new_edges + row + right + at);
      }
    }
    for (std::size_t at = 0; at < row; at += hn::Lanes(d)) {
      hn::Store(hn::Load(d, new_edges + at) - hn::Load(d, new_edges + row + at), d,
                below + row + at);
    }
  }
}

/// Keeps, for each column of pixels, the sum and the sum of squares over a window's inner rows.
/// Pixels count from 128, which keeps a window's squares within 31 bits.
template <std::size_t kStep>
class ContrastMeter {
 public:
  explicit ContrastMeter(Tile& tile)
      : tile_(tile),
        run_(tile.layout.run),
        entries_(tile.width / kStep + 1),
        columns_(tile.column_sums.data()),
        running_(columns_ + 2 * kStep * run_) {}

  void measure() {
    const auto inner = static_cast<std::size_t>(tile_.model.inset().height);
    std::fill_n(columns_, 2 * kStep * run_, 0);
    for (std::size_t y = 1; y <= inner; ++y) exchange(pixels(y), nullptr);
    for (std::size_t row = 0; row < tile_.rows; ++row) {
      for (std::size_t y = (row - 1) * kStep + 1; row > 0 && y <= row * kStep; ++y) {
        exchange(pixels(y + inner), pixels(y));
      }
      sum_along(0);
      sum_along(kStep * run_);
      write_row(&tile_.contrasts[row * kTileColumns]);
    }
  }

 private:
  [[nodiscard]] const std::uint8_t* pixels(std::size_t y) const {
    return &tile_.pixels[y * tile_.pixel_stride];
  }

  HWY_INLINE void exchange(const std::uint8_t* entering, const std::uint8_t* leaving) {
    const Ints d;
    const std::size_t run = run_;
    std::int32_t* const columns = columns_;
    for (std::size_t at = 0, end = entries_; at < end; at += kInts) {
      const auto added = load_pixels<kStep>(d, entering + kStep * at);
      auto taken = added;
      taken.fill(hn::Set(d, 128));
      if (leaving != nullptr) taken = load_pixels<kStep>(d, leaving + kStep * at);
      for (std::size_t parity = 0; parity < kStep; ++parity) {
        std::int32_t* sums = columns + parity * run + at;
        std::int32_t* squares = sums + kStep * run;
        const auto change = added[parity] - taken[parity];
        const auto middle = added[parity] + taken[parity] - hn::Set(d, 256);
        hn::Store(hn::Load(d, sums) + change, d, sums);
        hn::Store(hn::Load(d, squares) + change * middle, d, squares);
      }
    }
  }

  HWY_INLINE void sum_along(std::size_t first) {
    const Ints d;
    const std::size_t run = run_;
    const std::int32_t* columns = columns_ + first;
    std::int32_t* sums = running_ + first;
    RunningSum<Ints> running;
    for (std::size_t at = 0, end = entries_; at < end; at += kInts) {
      const auto even = hn::Load(d, columns + at);
      const auto before =
          running.before(kStep == 1 ? even : even + hn::Load(d, columns + run + at));
      hn::Store(before, d, sums + at);
      if constexpr (kStep == 2) hn::Store(before + even, d, sums + run + at);
    }
  }

  HWY_INLINE void write_row(std::int16_t* contrasts) const {
    const Ints d;
    const hn::RebindToFloat<Ints> reals;
    const hn::Rebind<std::int16_t, Ints> shorts;
    const Box inset = tile_.model.inset();
    const std::int32_t* left = running_ + tile_.layout.offset({1, 0}, false);
    const std::int32_t* right = running_ + tile_.layout.offset({1 + inset.width, 0}, false);
    const auto area = static_cast<float>(inset.width * inset.height);
    const std::size_t squares_at = kStep * run_;
    for (std::size_t at = 0, end = tile_.columns; at < end; at += kInts) {
      const auto sum = hn::ConvertTo(reals, hn::LoadU(d, right + at) - hn::LoadU(d, left + at));
      const auto squares = hn::ConvertTo(
          reals, hn::LoadU(d, right + squares_at + at) - hn::LoadU(d, left + squares_at + at));
      const auto contrast =
          hn::Sqrt(hn::ZeroIfNegative(hn::Set(reals, area) * squares - sum * sum)) *
          hn::Set(reals, PrefilterProgram::kContrastUnit / area);
      const auto kept =
          hn::IfThenElseZero(contrast > hn::Set(reals, PrefilterProgram::kMinContrast), contrast);
      hn::Store(hn::DemoteTo(shorts, hn::NearestInt(kept)), shorts, contrasts + at);
    }
  }

  Tile& tile_;
  std::size_t run_;
  std::size_t entries_;
  std::int32_t* columns_;  // Sums, then squares, each laid out as a row of the tile.
  std::int32_t* running_;  // The same, summed along the row.
};

template <std::size_t kStep>
void integrate_at(Tile& tile) {
  sum_upright<kStep>(tile);
  if (tile.model.has_tilted) sum_tilted(tile);
  if (!tile.model.is_lbp) ContrastMeter<kStep>(tile).measure();
}

void integrate(Tile& tile) {
  tile.layout.step == 1 ? integrate_at<1>(tile) : integrate_at<2>(tile);
}
#endif

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

std::size_t max_pixel_rows(const CascadeModel& model) {
  return 2 * kTileRows + static_cast<std::size_t>(model.window.height);
}

}  // namespace

// The sizes are those for a step of 2, which needs more of everything.
Tile::Tile(const CascadeModel& cascade, SimdTarget target)
    : model(cascade),
      simd(target),
      resampler(target),
      layout(cascade, 2),
      pixel_stride(2 * layout.run),
      pixels(pixel_stride * max_pixel_rows(cascade)),
      sums(layout.stride * (max_pixel_rows(cascade) + 1)),
      contrasts(kTileRows * kTileColumns),
      column_sums(8 * layout.run),
      diagonals(8 * layout.run + 2 * kBatchWindows) {}

void Tile::fill(const PaddedGrey& image, const Level& level, Range window_rows,
                Range window_columns) {
  const Range across = covered_by(window_columns, level.step, model.window.width);
  const Range down = covered_by(window_rows, level.step, model.window.height);
  layout = TileLayout(model, level.step);
  rows = window_rows.size();
  columns = window_columns.size();
  width = across.size();
  height = down.size();
  resampler.resample(image, std::span(level.across).subspan(across.begin, width),
                     std::span(level.down).subspan(down.begin, height), pixels.data(),
                     pixel_stride);
  INSPAN_SIMD_TABLE(integrate)[simd](*this);
  for (std::size_t row = 0; row < rows; ++row) {
    std::int16_t* first = &contrasts[row * kTileColumns];
    if (model.is_lbp) std::fill_n(first, columns, 1);
    std::fill(first + columns, first + round_up(columns, kBatchWindows), 0);
  }
}

}  // namespace inspan
#endif
