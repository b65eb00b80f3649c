#include "image/transforms/warp.h"

#include <algorithm>
#include <cstring>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/transforms/warp.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Reals = hn::ScalableTag<float>;
using Wholes = hn::RebindToSigned<Reals>;
using Whole = hn::Vec<Wholes>;

template <int kChannels>
class WarpRows {
 public:
  WarpRows(const Array& image, const Array& map, int fill)
      : pixels_(image.values<std::uint8_t>().data()),
        width_(static_cast<int>(image.shape()[1])),
        height_(static_cast<int>(image.shape()[0])),
        fill_(fill) {
    std::ranges::copy(map.values<float>(), map_.begin());
  }

  void run(std::size_t y, std::size_t width, std::uint8_t* row) const {
    for (std::size_t x = 0; x < width; x += kBatch)
      run_batch(y, {x, std::min(width, x + kBatch)}, row);
  }

 private:
  static constexpr std::size_t kBatch = 256;
  /// Holds a pixel and its right neighbour.
  using Word = std::conditional_t<kChannels == 1, std::uint16_t, std::uint64_t>;
  template <class T>
  using Batch = std::array<T, kBatch>;

  /// Plain loads, in a pass of their own, are faster than gathers on AMD's processors.
  void run_batch(std::size_t y, Range columns, std::uint8_t* row) const {
    const Wholes d;
    HWY_ALIGN Batch<std::int32_t> us;
    HWY_ALIGN Batch<std::int32_t> vs;
    for (std::size_t at = 0; at < columns.size(); at += hn::Lanes(d))
      locate(static_cast<float>(columns.begin + at), static_cast<float>(y), &us[at], &vs[at]);

    HWY_ALIGN Batch<std::int32_t> offsets;
    Batch<std::uint16_t> starts;  // Of the vectors that lie inside.
    std::size_t inside = 0;
    row += columns.begin * kChannels;
    for (std::size_t at = 0; at < columns.size(); at += hn::Lanes(d)) {
      const Whole u = hn::Load(d, &us[at]);
      const Whole v = hn::Load(d, &vs[at]);
      const std::size_t count = std::min(hn::Lanes(d), columns.size() - at);
      // A word must end within the image's row.
      const int last = width_ - (kChannels == 1 ? 2 : 3);
      if (count == hn::Lanes(d) && hn::AllTrue(d, lies_within(u, v, 0, last, height_ - 2))) {
        const Whole pixel = hn::ShiftRight<8>(v) * hn::Set(d, width_) + hn::ShiftRight<8>(u);
        hn::Store(pixel * hn::Set(d, kChannels), d, &offsets[inside * hn::Lanes(d)]);
        starts[inside++] = static_cast<std::uint16_t>(at);
      } else if (fill_ >= 0 && hn::AllFalse(d, lies_within(u, v, -1, width_ - 1, height_ - 1))) {
        std::fill_n(row + at * kChannels, count * kChannels, fill_);
      } else {
        blend_anywhere(&us[at], &vs[at], count, row + at * kChannels);
      }
    }

    HWY_ALIGN Batch<Word> upper;
    HWY_ALIGN Batch<Word> lower;
    const std::uint8_t* const pixels = pixels_;
    const int stride = width_ * kChannels;
    const std::size_t words = inside * hn::Lanes(d);
#pragma GCC unroll 4
    for (std::size_t at = 0; at < words; ++at) {
      std::memcpy(&upper[at], pixels + offsets[at], sizeof(Word));
      std::memcpy(&lower[at], pixels + offsets[at] + stride, sizeof(Word));
    }
    for (std::size_t at = 0; at < inside; ++at) {
      const std::size_t start = starts[at];
      blend_inside(hn::Load(d, &us[start]), hn::Load(d, &vs[start]), &upper[at * hn::Lanes(d)],
                   &lower[at * hn::Lanes(d)], row + start * kChannels);
    }
  }

  /// In 256ths of a pixel. Devices round a division as they like, so Newton's steps replace it.
  HWY_INLINE void locate(float first_x, float y, std::int32_t* us, std::int32_t* vs) const {
    const Reals d;
    const auto x = hn::Iota(d, 0) + hn::Set(d, first_x);
    const auto row = [&](std::size_t at) HWY_ATTR {
      return hn::Set(d, map_[at]) * x + hn::Set(d, map_[at + 1] * y + map_[at + 2]);
    };
    const auto within = [&](auto value, float least, float most) HWY_ATTR {
      return hn::Min(hn::Max(value, hn::Set(d, least)), hn::Set(d, most));
    };
    const auto depth = row(6);
    const auto size = within(hn::Abs(depth), 1e-15F, 1e15F);
    auto inverse = hn::BitCast(d, hn::Set(Wholes(), 0x7EF311C7) - hn::BitCast(Wholes(), size));
    for (int step = 0; step < 3; ++step) inverse = inverse * (hn::Set(d, 2) - size * inverse);
    const auto scale =
        hn::IfThenElse(depth < hn::Zero(d), hn::Set(d, -256), hn::Set(d, 256)) * inverse;
    hn::Store(hn::NearestInt(within(row(0) * scale, -512, 0x1p24F)), Wholes(), us);
    hn::Store(hn::NearestInt(within(row(3) * scale, -512, 0x1p24F)), Wholes(), vs);
  }

  static HWY_INLINE auto lies_within(Whole u, Whole v, int first, int last_x, int last_y) {
    const Wholes d;
    return hn::And(hn::Min(u, v) > hn::Set(d, 256 * first - 1),
                   hn::And(u < hn::Set(d, 256 * (last_x + 1)), v < hn::Set(d, 256 * (last_y + 1))));
  }

  /// Each channel's sample in the low half of a lane, and its right neighbour's in the high half.
  static HWY_INLINE std::array<Whole, kChannels> pairs_in(const Word* words) {
    const Wholes d;
    const auto pair = [&](Whole low, Whole high) HWY_ATTR {
      return hn::Or(hn::And(low, hn::Set(d, 0xFF)), hn::And(high, hn::Set(d, 0xFF0000)));
    };
    if constexpr (kChannels == 1) {
      const Whole both = hn::PromoteTo(d, hn::LoadU(hn::Rebind<Word, Wholes>(), words));
      return {pair(both, hn::ShiftLeft<8>(both))};
    } else {
      Whole first;
      Whole rest;
      hn::LoadInterleaved2(d, reinterpret_cast<const std::int32_t*>(words), first, rest);
      return {pair(first, hn::ShiftRight<8>(first)),
              pair(hn::ShiftRight<8>(first), hn::ShiftLeft<16>(rest)),
              pair(hn::ShiftRight<16>(first), hn::ShiftLeft<8>(rest))};
    }
  }

  /// Downwards first, for both neighbours at once: each sum fits its half.
  static HWY_INLINE void blend_inside(Whole u, Whole v, const Word* upper, const Word* lower,
                                      std::uint8_t* to) {
    const Wholes d;
    const hn::Rebind<std::uint8_t, Wholes> bytes;
    const hn::RebindToUnsigned<Wholes> bits;
    const auto across = hn::BitCast(bits, hn::And(u, hn::Set(d, 255)));
    const auto down = hn::BitCast(bits, hn::And(v, hn::Set(d, 255)));
    const auto between = [&](auto from, auto next, auto share)
                             HWY_ATTR { return hn::ShiftLeft<8>(from) + (next - from) * share; };
    const auto above = pairs_in(upper);
    const auto below = pairs_in(lower);
    const auto channel = [&](std::size_t at) HWY_ATTR {
      const auto both = between(hn::BitCast(bits, above[at]), hn::BitCast(bits, below[at]), down);
      const auto sum =
          between(hn::And(both, hn::Set(bits, 0xFFFF)), hn::ShiftRight<16>(both), across);
      return hn::DemoteTo(bytes, hn::BitCast(d, hn::ShiftRight<16>(sum + hn::Set(bits, 32768))));
    };
    if constexpr (kChannels == 1) {
      hn::StoreU(channel(0), bytes, to);
    } else {
      hn::StoreInterleaved3(channel(0), channel(1), channel(2), bytes, to);
    }
  }

  void blend_anywhere(const std::int32_t* us, const std::int32_t* vs, std::size_t count,
                      std::uint8_t* to) const {
    for (std::size_t at = 0; at < count; ++at) {
      const int across = us[at] & 255;
      const int down = vs[at] & 255;
      for (int channel = 0; channel < kChannels; ++channel) {
        const auto row = [&](int y) {
          const int x = us[at] >> 8;
          return (256 - across) * sample(x, y, channel) + across * sample(x + 1, y, channel);
        };
        const int y = vs[at] >> 8;
        *to++ =
            static_cast<std::uint8_t>(((256 - down) * row(y) + down * row(y + 1) + 32768) >> 16);
      }
    }
  }

  [[nodiscard]] int sample(int x, int y, int channel) const {
    const int column = std::clamp(x, 0, width_ - 1);
    const int row = std::clamp(y, 0, height_ - 1);
    if (fill_ >= 0 && (column != x || row != y)) return fill_;
    return pixels_[(row * width_ + column) * kChannels + channel];
  }

  const std::uint8_t* pixels_;
  int width_;
  int height_;
  int fill_;
  std::array<float, 9> map_{};
};

void warp_rows(const Array& image, const Array& map, int fill, std::size_t width, Range rows,
               std::uint8_t* result) {
  for (std::size_t y = rows.begin; y < rows.end; ++y) {
    if (image.ndim() == 2) {
      WarpRows<1>(image, map, fill).run(y, width, result + y * width);
    } else {
      WarpRows<3>(image, map, fill).run(y, width, result + y * width * 3);
    }
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

/// Scaled so that no product overflows, and without cells so small that a device might take
/// them or their products for zero.
Array single_precision(const Homography& map) {
  int exponent = 0;
  std::frexp(std::ranges::max(map.cells, {}, [](double cell) { return std::abs(cell); }),
             &exponent);
  std::array<float, 9> cells{};
  std::ranges::transform(map.cells, cells.begin(), [&](double cell) {
    const double scaled = std::ldexp(cell, -exponent);
    return std::abs(scaled) < 1e-24 ? 0.0F : static_cast<float>(scaled);
  });
  return Array::copy(cells, {cells.size()});
}

RowTasks known_warps();

/// A fill of -1 stands for none.
RowStage warping(const Array& image, const Homography& to_source, Size size, int fill) {
  const ImageSize from = image_size(image.shape());
  const ImageSize to{static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height),
                     from.channels};
  check_image_size(to.width, to.height);
  const Array map = single_precision(to_source);
  return {
      .name = "warp",
      .kernel = warp_kernel(),
      .known_answers = known_warps,
      .shape = to.shape(),
      .seconds_per_element = 1.5e-9,
      .whole = {image, map},
      .numbers = {word(from.width), word(from.height), word(from.channels), word(to.width), fill},
      .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
        INSPAN_SIMD_TABLE(warp_rows)[simd](image, map, fill, to.width, rows, result);
      }};
}

RowTasks known_warps() {
  // Far from the origin, a fused multiply-add or another rounding moves the samples.
  const Homography far{{1.9, 0.3, 29000, 0.01, 1.1, -0.7, 3e-5, 2e-4, 0.97}};
  const Homography horizon{{1, 0.2, -3, 0.1, 1, -2, -0.1, 0, 1}};
  return tasks_of({warping(noise_image({30000, 2}, 1), far, {270, 2}, 7),
                   warping(noise_image({20, 9, 3}, 2), horizon, {30, 3}, -1)});
}

}  // namespace

KernelSource warp_kernel() {
  return {
      "image/warp.cl",
#include "image/transforms/warp.cl.inc"
  };
}

Array warped(const Array& image8, const Homography& to_source, Size size,
             std::optional<std::uint8_t> fill, Job& job) {
  return run_stage(warping(image8, to_source, size, fill ? *fill : -1), job);
}

Size natural_size(const Quad& quad) {
  const auto mean = [&](Point one, Point other) {
    return static_cast<std::int32_t>(
        std::clamp(std::round((length_of(one) + length_of(other)) / 2), 1.0, 1e9));
  };
  return {mean(quad[1] - quad[0], quad[2] - quad[3]), mean(quad[3] - quad[0], quad[2] - quad[1])};
}

}  // namespace inspan
#endif
