#include "image/filters/gaussian.h"

#include <algorithm>
#include <cmath>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/filters/gaussian.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t mirrored(std::ptrdiff_t place, std::size_t extent) {
  if (extent == 1) return 0;
  const std::size_t folded = static_cast<std::size_t>(std::abs(place)) % (2 * extent - 2);
  return folded < extent ? folded : 2 * extent - 2 - folded;
}

/// Sums down the columns, then across. The columns' sums are kept as their high and low bytes, so
/// that the second pass, too, is exact in 16 bits.
class BlurRows {
 public:
  BlurRows(const Array& image, std::span<const std::int32_t> weights)
      : pixels_(image.values<std::uint8_t>().data()),
        size_(image_size(image.shape())),
        samples_(size_.width * size_.channels),
        radius_(weights.size() - 1),
        halo_(radius_ * size_.channels),
        planes_(2 * (samples_ + 2 * halo_)),
        high_(&planes_[halo_]),
        low_(high_ + samples_ + 2 * halo_) {
    for (std::size_t tap = 1; tap <= radius_; ++tap) {
      if (weights[tap] > 0)
        taps_.push_back({tap, tap * size_.channels, static_cast<std::uint16_t>(weights[tap])});
    }
    centre_ = static_cast<std::uint16_t>(weights[0]);
  }

  void run(std::size_t y, std::uint8_t* result) {
    for (Tap& tap : taps_) {
      const auto row = static_cast<std::ptrdiff_t>(y);
      const auto distance = static_cast<std::ptrdiff_t>(tap.distance);
      tap.above = pixels_ + mirrored(row - distance, size_.height) * samples_;
      tap.below = pixels_ + mirrored(row + distance, size_.height) * samples_;
    }
    const hn::ScalableTag<std::uint16_t> d;
    if (samples_ >= 2 * hn::Lanes(d)) return run_with(d, y, result);
    run_with(hn::CappedTag<std::uint16_t, 1>(), y, result);
  }

 private:
  struct Tap {
    std::size_t distance;
    std::size_t step;
    std::uint16_t weight;
    const std::uint8_t* above = nullptr;
    const std::uint8_t* below = nullptr;
  };

  /// Two vectors at a time; the last two may overlap those before.
  template <class D>
  void run_with(D d, std::size_t y, std::uint8_t* result) {
    const std::size_t second = std::min(hn::Lanes(d), samples_ - 1);
    const std::size_t both = second + hn::Lanes(d);
    const std::span<const Tap> taps = taps_;
    for (std::size_t at = 0; at < samples_; at += both) {
      down(d, taps, pixels_ + y * samples_, std::min(at, samples_ - both), second);
    }
    mirror_ends();
    for (std::size_t at = 0; at < samples_; at += both) {
      across(d, taps, result + y * samples_, std::min(at, samples_ - both), second);
    }
  }

  template <class D>
  HWY_INLINE void down(D d, std::span<const Tap> taps, const std::uint8_t* row, std::size_t at,
                       std::size_t second) {
    const hn::Rebind<std::uint8_t, D> bytes;
    const auto load = [&](const std::uint8_t* from)
                          HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(bytes, from + at)); };
    auto one = load(row) * hn::Set(d, centre_);
    auto other = load(row + second) * hn::Set(d, centre_);
    for (const Tap& tap : taps) {
      one = one + (load(tap.above) + load(tap.below)) * hn::Set(d, tap.weight);
      other =
          other + (load(tap.above + second) + load(tap.below + second)) * hn::Set(d, tap.weight);
    }
    std::uint16_t* high = high_ + at;
    std::uint16_t* low = low_ + at;
    hn::StoreU(hn::ShiftRight<8>(one), d, high);
    hn::StoreU(hn::ShiftRight<8>(other), d, high + second);
    hn::StoreU(hn::And(one, hn::Set(d, 255)), d, low);
    hn::StoreU(hn::And(other, hn::Set(d, 255)), d, low + second);
  }

  template <class D>
  HWY_INLINE void across(D d, std::span<const Tap> taps, std::uint8_t* row, std::size_t at,
                         std::size_t second) {
    const auto sums = [&](const std::uint16_t* plane, auto& one, auto& other) HWY_ATTR {
      one = hn::LoadU(d, plane) * hn::Set(d, centre_);
      other = hn::LoadU(d, plane + second) * hn::Set(d, centre_);
      for (const Tap& tap : taps) {
        const std::uint16_t* before = plane - tap.step;
        const std::uint16_t* after = plane + tap.step;
        one = one + (hn::LoadU(d, before) + hn::LoadU(d, after)) * hn::Set(d, tap.weight);
        other = other + (hn::LoadU(d, before + second) + hn::LoadU(d, after + second)) *
                            hn::Set(d, tap.weight);
      }
    };
    const hn::Rebind<std::uint8_t, D> bytes;
    const auto store = [&](auto high, auto low, std::uint8_t* to) HWY_ATTR {
      const auto rounded = hn::ShiftRight<8>(high + hn::ShiftRight<8>(low) + hn::Set(d, 128));
      hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<D>(), rounded)), bytes, to);
    };
    hn::Vec<D> first_high;
    hn::Vec<D> second_high;
    hn::Vec<D> first_low;
    hn::Vec<D> second_low;
    sums(high_ + at, first_high, second_high);
    sums(low_ + at, first_low, second_low);
    store(first_high, first_low, row + at);
    store(second_high, second_low, row + at + second);
  }

  void mirror_ends() {
    const auto channels = static_cast<std::ptrdiff_t>(size_.channels);
    for (std::ptrdiff_t tap = 1; tap <= static_cast<std::ptrdiff_t>(radius_); ++tap) {
      for (const std::ptrdiff_t x : {-tap, static_cast<std::ptrdiff_t>(size_.width) - 1 + tap}) {
        const std::size_t from = mirrored(x, size_.width) * size_.channels;
        std::copy_n(high_ + from, channels, high_ + x * channels);
        std::copy_n(low_ + from, channels, low_ + x * channels);
      }
    }
  }

  const std::uint8_t* pixels_;
  ImageSize size_;
  std::size_t samples_;
  std::size_t radius_;
  std::size_t halo_;
  Buffer<std::uint16_t> planes_;
  std::uint16_t* high_;
  std::uint16_t* low_;
  std::uint16_t centre_ = 0;
  std::vector<Tap> taps_;
};

void blur_rows(const Array& image, const Array& weights, Range rows, std::uint8_t* result) {
  BlurRows blur(image, weights.values<std::int32_t>());
  for (std::size_t y = rows.begin; y < rows.end; ++y) blur.run(y, result);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

/// From the centre out. What rounding takes from one goes to the next inwards, so they sum to 256.
Array weights_for(double sigma) {
  const std::size_t radius = static_cast<std::size_t>(std::lrint(6 * sigma + 1)) / 2;
  const auto bell = [&](std::size_t tap) {
    return std::exp(-static_cast<double>(tap * tap) / (2 * sigma * sigma));
  };
  double total = 1;
  for (std::size_t tap = 1; tap <= radius; ++tap) total += 2 * bell(tap);
  std::vector<std::int32_t> weights(radius + 1, 256);
  double owed = 0;
  for (std::size_t tap = radius; tap > 0; --tap) {
    owed += 256 * bell(tap) / total;
    weights[tap] = static_cast<std::int32_t>(std::lrint(owed));
    owed -= weights[tap];
    weights[0] -= 2 * weights[tap];
  }
  return ArrayStorage::array_in(shared_table(std::as_bytes(std::span(weights))), DType::int32,
                                {weights.size()});
}

RowTasks known_blurs();

RowStage blurring(const Array& image, double sigma) {
  const ImageSize size = image_size(image.shape());
  const Array weights = weights_for(sigma);
  return {.name = "blur",
          .kernel = blur_kernel(),
          .known_answers = known_blurs,
          .shape = image.shape(),
          .seconds_per_element = 0.05e-9 * static_cast<double>(weights.size()),
          .min_rows = 4,
          .whole = {image, weights},
          .numbers = {word(size.width), word(size.height), word(size.channels),
                      word(weights.size() - 1)},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(blur_rows)[simd](image, weights, rows, result);
          }};
}

RowTasks known_blurs() {
  return tasks_of(
      {blurring(noise_image({350, 2, 3}, 1), 0.6), blurring(noise_image({3, 5}, 2), 2)});
}

}  // namespace

KernelSource blur_kernel() {
  return {
      "image/blur.cl",
#include "image/filters/blur.cl.inc"
  };
}

Array gaussian_blur(const Array& image8, double sigma, Job& job) {
  return run_stage(blurring(image8, sigma), job);
}

}  // namespace inspan
#endif
