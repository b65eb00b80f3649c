#include "image/grey.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/grey.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// (9798 r + 19235 g + 3735 b + 16384) / 32768, with each weight cut into its two bytes, so that
/// 16 bits hold the sums.
template <class Words>
HWY_INLINE Words weighted(Words red, Words green, Words blue) {
  const hn::DFromV<Words> d;
  const Words high = red * hn::Set(d, 38) + green * hn::Set(d, 75) + blue * hn::Set(d, 14);
  const Words low = red * hn::Set(d, 70) + green * hn::Set(d, 35) + blue * hn::Set(d, 151);
  return hn::ShiftRight<7>(high + hn::ShiftRight<8>(low) + hn::Set(d, 64));
}

void convert_to_grey(const std::uint8_t* rgb, std::uint8_t* grey, Range pixels) {
  std::size_t at = pixels.begin;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::Repartition<std::uint16_t, decltype(bytes)> d;
  const auto even = [&](auto levels) HWY_ATTR { return hn::BitCast(d, levels) & hn::Set(d, 255); };
  const auto odd = [&](auto levels) HWY_ATTR { return hn::ShiftRight<8>(hn::BitCast(d, levels)); };
  for (; at + hn::Lanes(bytes) <= pixels.end; at += hn::Lanes(bytes)) {
    hn::Vec<decltype(bytes)> red;
    hn::Vec<decltype(bytes)> green;
    hn::Vec<decltype(bytes)> blue;
    hn::LoadInterleaved3(bytes, rgb + 3 * at, red, green, blue);
    const auto both = weighted(even(red), even(green), even(blue)) |
                      hn::ShiftLeft<8>(weighted(odd(red), odd(green), odd(blue)));
    hn::StoreU(hn::BitCast(bytes, both), bytes, grey + at);
  }
#endif
  for (const std::uint8_t* pixel = rgb + 3 * at; at < pixels.end; ++at, pixel += 3) {
    grey[at] = static_cast<std::uint8_t>(
        (9798 * pixel[0] + 19235 * pixel[1] + 3735 * pixel[2] + 16384) >> 15);
  }
}

std::size_t count_level(std::span<const std::uint8_t> pixels, std::uint8_t level) {
  const hn::ScalableTag<std::uint8_t> d;
  std::size_t count = 0;
  std::size_t at = 0;
  for (; at + hn::Lanes(d) <= pixels.size(); at += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::LoadU(d, &pixels[at]) == hn::Set(d, level));
  }
  return count + static_cast<std::size_t>(std::ranges::count(pixels.subspan(at), level));
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

constexpr std::size_t kPixelsPerPiece = std::size_t{1} << 16;
constexpr std::size_t kCachedPixels = std::size_t{1} << 14;

RowTasks known_greys();

RowStage greying(const Array& rgb) {
  const std::size_t width = rgb.shape()[1];
  return {.name = "grey",
          .kernel = grey_kernel(),
          .known_answers = known_greys,
          .shape = {rgb.shape()[0], width},
          .seconds_per_element = 0.4e-9,
          .sliced = {rgb},
          .numbers = {word(width)},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(convert_to_grey)
            [simd](rgb.values<std::uint8_t>().data(), result,
                   {rows.begin * width, rows.end * width});
          }};
}

RowTasks known_greys() {
  return tasks_of({greying(noise_image({270, 2, 3}, 1))});
}

}  // namespace

KernelSource grey_kernel() {
  return {
      "image/grey.cl",
#include "image/grey.cl.inc"
  };
}

Array to_grey(const Array& image8, Job& job, Where where) {
  return image_size(image8.shape()).channels == 1 ? image8 : run_stage(greying(image8), job, where);
}

Array visible(const Array& image) {
  return flattened(to_8bit(image));
}

Array visible_grey(const Array& image, Job& job, Where where) {
  const ProfileScope scope(job.profiler(), "grey");
  return to_grey(visible(image), job, where);
}

std::pair<Array, Array> with_background(const Array& image, const Array& background, Job& job) {
  const ImageSize own = image_size(image.shape());
  const ImageSize other = image_size(background.shape());
  if (own.width != other.width || own.height != other.height) {
    fail(ErrorCode::bad_input, "the background has {} x {} pixels, but the image {} x {}",
         other.width, other.height, own.width, own.height);
  }
  const std::vector<Array> both = visible_alike({image, background});
  if (own.colours() == other.colours()) return {both[0], both[1]};
  return {to_grey(both[0], job, Where::any_device), to_grey(both[1], job, Where::any_device)};
}

void equalize(std::span<std::uint8_t> grey) {
  std::array<std::size_t, 256> counts{};
  for (const std::uint8_t level : grey) ++counts[level];
  std::size_t darkest = 0;
  while (counts[darkest] == 0) ++darkest;
  if (counts[darkest] == grey.size()) return;
  const float scale = 255 / static_cast<float>(grey.size() - counts[darkest]);
  std::array<std::uint8_t, 256> spread{};
  std::size_t below = 0;
  for (std::size_t level = darkest + 1; level < counts.size(); ++level) {
    below += counts[level];
    spread[level] = static_cast<std::uint8_t>(std::lrint(static_cast<float>(below) * scale));
  }
  for (std::uint8_t& level : grey) level = spread[level];
}

std::optional<TwoLevels> two_levels(const Array& grey, Job& job) {
  const auto count = INSPAN_SIMD_TABLE(count_level)[job.simd()];
  const auto pixels = grey.values<std::uint8_t>();
  const std::uint8_t first = pixels[0];
  std::atomic<int> second{first};  // Until another level is met.
  std::atomic<std::size_t> first_pixels{0};
  std::atomic<bool> has_third{false};

  job.parallel_for(pixels.size(), 2 * kPixelsPerPiece, [&](Range range) {
    for (std::size_t at = range.begin; at < range.end && !has_third; at += kCachedPixels) {
      const auto block = pixels.subspan(at, std::min(kCachedPixels, range.end - at));
      const std::size_t same = count(block, first);
      first_pixels += same;
      if (same == block.size()) continue;
      int known = first;
      second.compare_exchange_strong(
          known, *std::ranges::find_if(block, [&](auto level) { return level != first; }));
      if (same + count(block, static_cast<std::uint8_t>(second)) < block.size()) has_third = true;
    }
  });
  if (has_third) return std::nullopt;
  const auto other = static_cast<std::uint8_t>(second);
  if (first >= other) return TwoLevels{other, first, first_pixels};
  return TwoLevels{first, other, pixels.size() - first_pixels};
}

}  // namespace inspan
#endif
