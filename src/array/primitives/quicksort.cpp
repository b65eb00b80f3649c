// Highway's vqsort, through its headers: its library takes 7 ms to load.

#include "array/primitives/quicksort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/primitives/quicksort.cpp"
#include <hwy/foreach_target.h>
// Each of these is compiled once for each target.
#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON

template <class T>
using Rising = hn::detail::SharedTraits<hn::detail::TraitsLane<hn::detail::OrderAscending<T>>>;
template <class T>
using Scratch = std::array<T, hwy::SortConstants::BufNum<T>(HWY_LANES(T))>;

template <class T>
void sort_part(std::span<T> keys) {
  HWY_ALIGN Scratch<T> scratch{};
  hn::detail::Generator random(keys.size());
  hn::detail::Recurse(hn::ScalableTag<T>(), Rising<T>(), keys.data(), keys.data() + keys.size(),
                      keys.size(), scratch.data(), random, 2 * std::bit_width(keys.size()) + 4);
}

template <class T>
std::size_t divide_part(std::span<T> keys, T pivot) {
  HWY_ALIGN Scratch<T> scratch{};
  const hn::ScalableTag<T> d;
  return hn::detail::Partition(d, Rising<T>(), keys.data(), keys.size(), hn::Set(d, pivot), scratch.data());
}

#else

template <class T>
void sort_part(std::span<T> keys) {
  std::ranges::sort(keys);
}

template <class T>
std::size_t divide_part(std::span<T> keys, T pivot) {
  return keys.size() - std::ranges::partition(keys, [=](T key) { return key <= pivot; }).size();
}

#endif

/// Long rows are divided here first, which gives each thread parts and the job its checkpoints.
template <class T>
void sort_in_parts(std::span<T> keys, std::size_t threads, Job& job) {
  const std::size_t longest = std::clamp<std::size_t>(threads > 1 ? keys.size() / (4 * threads) : SIZE_MAX, 1 << 15, 1 << 22);
  if (keys.size() <= longest) return sort_part(keys);
  const auto each = [&](const std::vector<std::span<T>>& parts, const std::function<void(std::size_t)>& body) {
    job.parallel_for(parts.size(), threads > 1 ? 1 : SIZE_MAX / 2, [&](Range range) {
      for (std::size_t at = range.begin; at < range.end; job.checkpoint()) body(at++);
    });
  };
  std::vector<std::span<T>> ready;
  std::vector<std::span<T>> open = {keys};
  for (int level = 0; !open.empty(); ++level) {
    std::vector<std::size_t> lower(open.size());
    each(open, [&](std::size_t at) {
      std::array<T, 255> sample;
      for (std::size_t next = 0; next < sample.size(); ++next) sample[next] = open[at][next * (open[at].size() / sample.size())];
      std::ranges::nth_element(sample, &sample[sample.size() / 2]);
      lower[at] = divide_part(open[at], sample[sample.size() / 2]);
    });
    const std::vector<std::span<T>> divided = std::exchange(open, {});
    for (std::size_t at = 0; at < divided.size(); ++at) {
      for (const std::span<T> half : {divided[at].first(lower[at]), divided[at].subspan(lower[at])}) {
        // Where the pivots make no headway, as among equal keys, vqsort has better means.
        const bool is_done = half.size() <= longest || half.size() == divided[at].size() || level > 24;
        if (!half.empty()) (is_done ? ready : open).push_back(half);
      }
    }
  }
  std::ranges::sort(ready, std::greater(), &std::span<T>::size);
  each(ready, [&](std::size_t at) { sort_part(ready[at]); });
}

void sort_narrow(std::span<std::int32_t> keys, std::size_t threads, Job& job) {
  sort_in_parts(keys, threads, job);
}

void sort_wide(std::span<std::int64_t> keys, std::size_t threads, Job& job) {
  sort_in_parts(keys, threads, job);
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void quicksort(std::span<std::int32_t> keys, std::size_t threads, Job& job) {
  INSPAN_SIMD_TABLE(sort_narrow)[job.simd()](keys, threads, job);
}

void quicksort(std::span<std::int64_t> keys, std::size_t threads, Job& job) {
  INSPAN_SIMD_TABLE(sort_wide)[job.simd()](keys, threads, job);
}

}  // namespace inspan::lazy
#endif
