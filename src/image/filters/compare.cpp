#include "image/filters/compare.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/filters/compare.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef INSPAN_COMPARE_ONCE
#define INSPAN_COMPARE_ONCE
namespace inspan {
namespace {

struct Comparison {
  enum class Rule : std::uint8_t { above_level, above_image, absolute, clipped, soft_sign };
  Rule rule = Rule::above_level;
  int level = 0;  ///< From -255 to 255.
  std::uint8_t flip = 0;
};

}  // namespace
}  // namespace inspan
#endif

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Rule = Comparison::Rule;

template <Rule kRule, class D, class V>
HWY_INLINE V compared(D d, V own, V other, Comparison how) {
  const V over = kRule == Rule::above_level ? own : hn::SaturatedSub(own, other);
  const V under = kRule == Rule::above_level ? hn::Zero(d) : hn::SaturatedSub(other, own);
  if constexpr (kRule == Rule::absolute) return hn::Or(over, under);
  if constexpr (kRule == Rule::clipped) return over;
  if constexpr (kRule == Rule::soft_sign) {
    const auto squeezed = [&](V excess) HWY_ATTR {
      const V fourfold = hn::ShiftLeft<2>(hn::Min(excess, hn::Set(d, 16)));
      const V doubled = fourfold + fourfold;
      return hn::Min(hn::SaturatedAdd(doubled, doubled), fourfold + hn::Set(d, 36));
    };
    return hn::Set(d, 128) + squeezed(over) - squeezed(under);
  }
  const V size = hn::Set(d, static_cast<std::uint8_t>(std::abs(how.level)));
  const V beyond = how.level >= 0 ? hn::SaturatedSub(over, size) : hn::SaturatedSub(size, under);
  return hn::Xor(hn::VecFromMask(d, beyond == hn::Zero(d)),
                 hn::Set(d, static_cast<std::uint8_t>(~how.flip)));
}

template <Rule kRule>
void compare_by(const std::uint8_t* own, const std::uint8_t* other, std::uint8_t* result,
                Range samples, Comparison how) {
  const auto step = [=](auto d, std::size_t at) HWY_ATTR {
    hn::StoreU(compared<kRule>(d, hn::LoadU(d, own + at), hn::LoadU(d, other + at), how), d,
               result + at);
  };
  const hn::ScalableTag<std::uint8_t> d;
  std::size_t at = samples.begin;
  for (; at + hn::Lanes(d) <= samples.end; at += hn::Lanes(d)) step(d, at);
  for (; at < samples.end; ++at) step(hn::CappedTag<std::uint8_t, 1>(), at);
}

void compare_samples(const std::uint8_t* own, const std::uint8_t* other, std::uint8_t* result,
                     Range samples, Comparison how) {
  constexpr std::array kRules = {compare_by<Rule::above_level>, compare_by<Rule::above_image>,
                                 compare_by<Rule::absolute>, compare_by<Rule::clipped>,
                                 compare_by<Rule::soft_sign>};
  kRules.at(static_cast<std::size_t>(how.rule))(own, other, result, samples, how);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

using Rule = Comparison::Rule;

RowTasks known_comparisons();

RowStage comparing(const Array& image, const Array& other, Comparison how) {
  const std::size_t rows = image.shape()[0];
  const std::size_t row = image.size() / rows;
  return {.name = "compare",
          .kernel = compare_kernel(),
          .known_answers = known_comparisons,
          .shape = image.shape(),
          .seconds_per_element = 0.04e-9,
          .sliced = {image, other},
          .numbers = {word(row), static_cast<std::uint32_t>(how.rule), how.level, word(how.flip)},
          .on_cpu = [=](Range some, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(compare_samples)
            [simd](image.values<std::uint8_t>().data(), other.values<std::uint8_t>().data(), result,
                   {some.begin * row, some.end * row}, how);
          }};
}

RowTasks known_comparisons() {
  const Array one = noise_image({270, 2}, 1);
  const Array other = noise_image({270, 2}, 2);
  return tasks_of({comparing(one, one, {Rule::above_level, 100, 255}),
                   comparing(one, other, {Rule::above_image, -9}),
                   comparing(one, other, {Rule::absolute}), comparing(one, other, {Rule::clipped}),
                   comparing(one, other, {Rule::soft_sign})});
}

std::uint8_t flip_for(bool is_inverted) {
  return is_inverted ? 255 : 0;
}

using Histogram = std::array<double, 256>;

Histogram histogram_of(std::span<const std::uint8_t> pixels, Job& job) {
  Histogram counts{};
  std::mutex mutex;
  job.parallel_for(pixels.size(), std::size_t{1} << 18U, [&](Range range) {
    // Adding to one counter over and over is slow.
    std::array<std::array<std::uint32_t, 256>, 4> own{};
    std::size_t at = range.begin;
    for (; at + own.size() <= range.end; at += own.size()) {
      for (std::size_t lane = 0; lane < own.size(); ++lane) ++own[lane][pixels[at + lane]];
    }
    for (; at < range.end; ++at) ++own[0][pixels[at]];
    const std::scoped_lock lock(mutex);
    for (std::size_t level = 0; level < counts.size(); ++level) {
      for (const auto& lane : own) counts[level] += lane[level];
    }
  });
  return counts;
}

}  // namespace

KernelSource compare_kernel() {
  return {
      "image/compare.cl",
#include "image/filters/compare.cl.inc"
  };
}

Array difference(const Array& image, const Array& other, bool is_absolute, Job& job) {
  return run_stage(comparing(image, other, {is_absolute ? Rule::absolute : Rule::clipped}), job);
}

Array above_level(const Array& image, int level, bool is_inverted, Job& job) {
  return run_stage(comparing(image, image, {Rule::above_level, level, flip_for(is_inverted)}), job);
}

Array above_image(const Array& image, const Array& other, int margin, bool is_inverted, Job& job) {
  return run_stage(comparing(image, other, {Rule::above_image, margin, flip_for(is_inverted)}),
                   job);
}

Array soft_sign(const Array& image, const Array& other, Job& job) {
  return run_stage(comparing(image, other, {Rule::soft_sign}), job);
}

int otsu_level(const Array& grey, Job& job) {
  const Histogram counts = histogram_of(grey.values<std::uint8_t>(), job);
  const auto total = static_cast<double>(grey.size());
  double total_sum = 0;
  for (std::size_t level = 0; level < counts.size(); ++level)
    total_sum += counts[level] * static_cast<double>(level);
  double dark = 0;
  double dark_sum = 0;
  double best_spread = 0;
  int best = 0;
  for (int level = 0; level < 255; ++level) {
    dark += counts[static_cast<std::size_t>(level)];
    dark_sum += counts[static_cast<std::size_t>(level)] * level;
    if (dark == 0 || dark == total) continue;
    const double gap = (total_sum - dark_sum) / (total - dark) - dark_sum / dark;
    if (const double spread = dark * (total - dark) * gap * gap; spread > best_spread) {
      best_spread = spread;
      best = level;
    }
  }
  return best;
}

}  // namespace inspan
#endif
