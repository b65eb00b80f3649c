#include "image/transforms/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/transforms/resample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
template <std::size_t kLoads>
void select_pairs(const std::uint8_t* row, const Resampler::Work& work, std::uint16_t* pairs) {
  const hn::Full128<std::uint8_t> d;
  const std::uint32_t* starts = work.starts.data();
  const std::uint8_t* selections = work.selections.data();
  for (std::size_t load = 0, loads = work.starts.size(); load < loads; load += kLoads, pairs += 8) {
    auto picked = hn::Zero(d);
    for (std::size_t part = load; part < load + kLoads; ++part) {
      picked = hn::Or(picked, hn::TableLookupBytesOr0(hn::LoadU(d, row + starts[part]),
                                                      hn::LoadU(d, selections + 16 * part)));
    }
    hn::StoreU(picked, d, reinterpret_cast<std::uint8_t*>(pairs));
  }
}
#endif

void pick_pairs(const std::uint8_t* row, std::span<const Tap> columns,
                [[maybe_unused]] const Resampler::Work& work, std::uint16_t* pairs) {
#if HWY_TARGET != HWY_SCALAR
  if (work.loads == 1) return select_pairs<1>(row, work, pairs);
  if (work.loads == 2) return select_pairs<2>(row, work, pairs);
  if (work.loads == 4) return select_pairs<4>(row, work, pairs);
#endif
  for (const Tap tap : columns) {
    *pairs++ = static_cast<std::uint16_t>(row[tap.first] | row[tap.first + 1] << 8U);
  }
}

/// All in 16 bits: the two rows' blends, of 16 bits each, are blended a byte at a time.
void blend(const std::uint16_t* upper, const std::uint16_t* lower, const std::uint16_t* weights,
           std::uint16_t lower_weight, std::size_t count, std::uint8_t* to) {
  const hn::ScalableTag<std::uint16_t> d;
  const hn::RebindToSigned<decltype(d)> signed_words;
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  const auto low_byte = hn::Set(d, 255);
  const auto below = hn::Set(d, lower_weight);
  const auto above = hn::Set(d, static_cast<std::uint16_t>(256 - lower_weight));
  for (std::size_t x = 0; x < count; x += hn::Lanes(d)) {
    const auto weight = hn::LoadU(d, weights + x);
    const auto first = hn::LoadU(d, upper + x);
    const auto second = hn::LoadU(d, lower + x);
    const auto top =
        hn::ShiftLeft<8>(first) + (hn::ShiftRight<8>(first) - (first & low_byte)) * weight;
    const auto bottom =
        hn::ShiftLeft<8>(second) + (hn::ShiftRight<8>(second) - (second & low_byte)) * weight;
    const auto high = hn::ShiftRight<8>(top) * above + hn::ShiftRight<8>(bottom) * below;
    const auto low = (top & low_byte) * above + (bottom & low_byte) * below;
    const auto pixel = hn::ShiftRight<8>(high + hn::ShiftRight<8>(low) + hn::Set(d, 128));
    hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(signed_words, pixel)), bytes, to + x);
  }
}

void resample_rows(const PaddedGrey& source, std::span<const Tap> columns,
                   std::span<const Tap> rows, Resampler::Work& work, std::uint8_t* to,
                   std::size_t stride) {
  std::uint16_t* upper = work.pairs.data();
  std::uint16_t* lower = upper + work.weights.size();
  std::size_t lower_row = SIZE_MAX;
  for (const Tap tap : rows) {
    if (tap.first == lower_row) {
      std::swap(upper, lower);
    } else {
      pick_pairs(source.row(tap.first), columns, work, upper);
    }
    lower_row = tap.first + 1U;
    pick_pairs(source.row(lower_row), columns, work, lower);
    blend(upper, lower, work.weights.data(), tap.weight, columns.size(), to);
    to += stride;
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

constexpr std::size_t kLoadBytes = 16;
constexpr std::size_t kPairsInLoad = kLoadBytes / 2;

}  // namespace

std::vector<Tap> taps_for(std::size_t from, std::size_t to) {
  const double ratio = 1 / (static_cast<double>(to) / static_cast<double>(from));
  std::vector<Tap> taps(to);
  for (std::size_t at = 0; at < to; ++at) {
    const double place = std::clamp(ratio * (static_cast<double>(at) + 0.5) - 0.5, 0.0,
                                    static_cast<double>(from - 1));
    const auto first = static_cast<std::uint16_t>(place);
    taps[at] = {first, static_cast<std::uint16_t>(std::lrint(256 * (place - first)))};
  }
  return taps;
}

PaddedGrey::PaddedGrey(const Array& grey, const Box& part)
    : width_(static_cast<std::size_t>(part.width)),
      height_(static_cast<std::size_t>(part.height)),
      pixels_(width_ * (height_ + 1) + kLoadBytes) {
  const std::size_t stride = grey.shape()[1];
  const std::uint8_t* from =
      &grey.values<std::uint8_t>()[static_cast<std::size_t>(part.y) * stride +
                                   static_cast<std::size_t>(part.x)];
  for (std::size_t y = 0; y < height_; ++y) {
    std::memcpy(&pixels_[y * width_], from + y * stride, width_);
  }
  std::fill_n(&pixels_[height_ * width_], width_ + kLoadBytes, 0);
}

void Resampler::plan(std::span<const Tap> columns) {
  const std::size_t padded = round_up(columns.size(), kRowGrain);
  work_.weights.assign(padded, 0);
  std::ranges::transform(columns, work_.weights.begin(), &Tap::weight);
  work_.pairs.resize(2 * padded);

  const auto first = [&](std::size_t at) {
    return columns[std::min(at, columns.size() - 1)].first;
  };
  const auto fits = [&](std::size_t share) {
    for (std::size_t at = 0; at < columns.size(); at += share) {
      if (first(at + share - 1) + 2U > first(at) + kLoadBytes) return false;
    }
    return true;
  };
  std::size_t share = kPairsInLoad;
  while (share > 1 && !fits(share)) share /= 2;
  work_.loads = share > 1 ? kPairsInLoad / share : 0;
  work_.starts.resize(ceil_div(columns.size(), kPairsInLoad) * work_.loads);
  work_.selections.assign(kLoadBytes * work_.starts.size(), 0x80);
  for (std::size_t load = 0; load < work_.starts.size(); ++load) {
    work_.starts[load] = first(load * share);
    for (std::size_t at = load * share; at < (load + 1) * share; ++at) {
      std::uint8_t* pair = &work_.selections[kLoadBytes * load + 2 * (at % kPairsInLoad)];
      pair[0] = static_cast<std::uint8_t>(first(at) - work_.starts[load]);
      pair[1] = static_cast<std::uint8_t>(pair[0] + 1);
    }
  }
}

void Resampler::resample(const PaddedGrey& source, std::span<const Tap> columns,
                         std::span<const Tap> rows, std::uint8_t* to, std::size_t stride) {
  plan(columns);
  INSPAN_SIMD_TABLE(resample_rows)[simd_](source, columns, rows, work_, to, stride);
}

}  // namespace inspan
#endif
