// Divides by vectors in place, down to parts that a sorting network finishes. Highway 1.0's own
// vqsort takes five times as long under GCC.

#include "array/primitives/sort/quicksort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/primitives/sort/quicksort.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "array/primitives/sort/sorting_network-inl.h"

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
constexpr std::size_t kLanes = HWY_LANES(T);
template <class T>
constexpr std::size_t kLargestNetwork = 32 * kLanes<T>;
/// Vectors that are read from one end at a time.
constexpr std::size_t kBatch = 8;

/// For each mask of AVX2's lanes, the words of the clear lanes in order and then of the set ones.
template <class T>
alignas(32) constexpr auto kOrders = [] {
  constexpr std::size_t kWords = sizeof(T) / 4;
  std::array<std::array<std::uint32_t, 8>, 1 << (8 / kWords)> orders{};
  for (std::size_t mask = 0; mask < orders.size(); ++mask) {
    std::size_t next = 0;
    for (std::uint32_t word = 0; word < 16; ++word) {
      if ((mask >> (word % 8 / kWords) & 1) == word / 8) orders[mask][next++] = word % 8;
    }
  }
  return orders;
}();

/// Writes keys up to the pivot from the left, and the others from the right. Each side must have
/// room for a whole vector.
template <class T>
struct Partitioner {
  using Tag = hn::ScalableTag<T>;

  hn::Vec<Tag> pivot;
  T* left;
  T* right;

  /// Of the vector, only the first `count` lanes.
  HWY_INLINE void take(hn::Vec<Tag> keys, std::size_t count = kLanes<T>) {
    const Tag d;
    auto is_high = hn::Gt(keys, pivot);
    if (count < kLanes<T>) is_high = hn::And(is_high, hn::FirstN(d, count));
#if HWY_TARGET == HWY_AVX2
    const auto mask = static_cast<unsigned>(
        sizeof(T) == 4 ? _mm256_movemask_ps(_mm256_castsi256_ps(is_high.raw))
                       : _mm256_movemask_pd(_mm256_castsi256_pd(is_high.raw)));
    const auto highs = static_cast<std::size_t>(std::popcount(mask));
    keys.raw =
        _mm256_permutevar8x32_epi32(keys.raw, *reinterpret_cast<const __m256i*>(&kOrders<T>[mask]));
    hn::StoreU(keys, d, left);
    hn::StoreU(keys, d, right - kLanes<T>);
#else
    const std::size_t highs = hn::CountTrue(d, is_high);
    const auto is_low = hn::Not(is_high);
    const auto filled = hn::FirstN(d, highs);
    if constexpr (sizeof(T) == 4) {
      _mm512_storeu_si512(left, _mm512_maskz_compress_epi32(is_low.raw, keys.raw));
      _mm512_mask_storeu_epi32(right - highs, filled.raw,
                               _mm512_maskz_compress_epi32(is_high.raw, keys.raw));
    } else {
      _mm512_storeu_si512(left, _mm512_maskz_compress_epi64(is_low.raw, keys.raw));
      _mm512_mask_storeu_epi64(right - highs, filled.raw,
                               _mm512_maskz_compress_epi64(is_high.raw, keys.raw));
    }
#endif
    left += count - highs;
    right -= highs;
  }
};

/// Puts the keys up to the pivot first, and counts them. There must be three batches or more.
template <class T>
HWY_NOINLINE std::size_t divide_part(std::span<T> keys, T pivot) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t kStep = kBatch * kLanes<T>;
  // A batch from each end is set aside, which makes the room to write in.
  HWY_ALIGN std::array<T, 3 * kStep> aside;
  const auto disable = [&](const T* from, std::size_t batch) HWY_ATTR {
    for (std::size_t at = 0; at < kStep; at += kLanes<T>)
      hn::Store(hn::LoadU(d, from + at), d, &aside[batch * kStep + at]);
  };
  Partitioner<T> divider{hn::Set(d, pivot), keys.data(), keys.data() + keys.size()};
  T* first = divider.left + kStep;
  std::size_t unread = keys.size() - 2 * kStep;
  disable(divider.left, 0);
  disable(first + unread, 1);
  while (unread >= kStep) {
    // From the end with less room. A branch here would be missed half of the time.
    const std::size_t from_left =
        -static_cast<std::size_t>(static_cast<std::size_t>(first - divider.left) <= kStep);
    unread -= kStep;
    const T* from = first + (unread & ~from_left);
    first += kStep & from_left;
    std::array<hn::Vec<decltype(d)>, kBatch> batch;
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kBatch; ++at) batch[at] = hn::LoadU(d, from + at * kLanes<T>);
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kBatch; ++at) divider.take(batch[at]);
  }
  disable(first, 2);
  const std::size_t whole = 2 * kStep + unread / kLanes<T> * kLanes<T>;
  divider.take(hn::Load(d, &aside[whole]), unread % kLanes<T>);
  for (std::size_t at = 0; at < whole; at += kLanes<T>) divider.take(hn::Load(d, &aside[at]));
  return static_cast<std::size_t>(divider.left - keys.data());
}

/// With the smallest network of at least kSize that holds the part. The network takes in the
/// part's neighbours rather than padding: none of them can cross a border between parts.
template <class T, std::size_t kSize = 16>
void sort_few(std::span<T> part, std::span<T> all) {
  if constexpr (kSize < kLargestNetwork<T>) {
    if (part.size() > kSize) return sort_few<T, 2 * kSize>(part, all);
  }
  constexpr std::size_t kWidth =
      std::min(kLanes<T>, std::size_t{1} << (std::countr_zero(kSize) / 2));
  using Network = SortingNetwork<T, kSize / kWidth, kWidth>;
  if (all.size() >= kSize) return Network::sort(std::min(part.data(), &all[all.size() - kSize]));
  std::array<T, kSize> padded;
  padded.fill(std::numeric_limits<T>::max());
  std::ranges::copy(part, padded.begin());
  Network::sort(padded.data());
  std::copy_n(padded.begin(), part.size(), part.begin());
}

template <std::size_t kCount, class T>
T median_of(std::span<T> part) {
  std::array<T, kCount> sample;
  const std::size_t step =
      (part.size() / kCount - 1) | 1;  // Odd, so as not to fall in with a period.
  for (std::size_t at = 0; at < kCount; ++at) sample[at] = part[step / 2 + at * step];
  sort_few<T, kCount>(sample, sample);
  return sample[kCount / 2];
}

template <class T>
void sort_within(std::span<T> part, std::span<T> all, std::size_t levels_left) {
  for (; part.size() > kLargestNetwork<T>; --levels_left) {
    if (levels_left == 0) return static_cast<void>(std::ranges::sort(part));
    const T pivot = part.size() < 4096 ? median_of<16>(part) : median_of<64>(part);
    const std::size_t lower = divide_part(part, pivot);
    if (lower < part.size()) {
      sort_within(part.first(lower), all, levels_left - 1);
      part = part.subspan(lower);
    } else {  // The pivot is the highest key, so those equal to it are done.
      if (pivot == std::numeric_limits<T>::min()) return;
      part = part.first(divide_part<T>(part, pivot - 1));
    }
  }
  if (part.size() > 1) sort_few(part, all);
}

template <class T>
void sort_part(std::span<T> keys) {
  sort_within(keys, keys, 3 * std::bit_width(keys.size()));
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
  const std::size_t longest = std::clamp<std::size_t>(
      threads > 1 ? keys.size() / (4 * threads) : SIZE_MAX, 1 << 15, 1 << 22);
  if (keys.size() <= longest) return sort_part(keys);
  const auto each = [&](const std::vector<std::span<T>>& parts,
                        const std::function<void(std::size_t)>& body) {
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
      for (std::size_t next = 0; next < sample.size(); ++next)
        sample[next] = open[at][next * (open[at].size() / sample.size())];
      std::ranges::nth_element(sample, &sample[sample.size() / 2]);
      lower[at] = divide_part(open[at], sample[sample.size() / 2]);
    });
    const std::vector<std::span<T>> divided = std::exchange(open, {});
    for (std::size_t at = 0; at < divided.size(); ++at) {
      for (const std::span<T> half :
           {divided[at].first(lower[at]), divided[at].subspan(lower[at])}) {
        // Where the pivots make no headway, as among equal keys, sort_part has better means.
        const bool is_done =
            half.size() <= longest || half.size() == divided[at].size() || level > 24;
        if (!half.empty()) (is_done ? ready : open).push_back(half);
      }
    }
  }
  std::ranges::sort(ready, std::greater(), &std::span<T>::size);
  each(ready, [&](std::size_t at) { sort_part(ready[at]); });
}

/// `ranks` count from `offset` places before the keys.
template <class T>
void select_within(std::span<T> keys, std::size_t offset, std::span<const std::size_t> ranks,
                   Job& job, int misses = 0) {
  constexpr std::size_t kFewKeys = 512;
  for (; !ranks.empty(); job.checkpoint()) {
    if (keys.size() <= kFewKeys || 64 * ranks.size() > keys.size() || misses > 8)
      return sort_in_parts(keys, 1, job);
    std::array<T, 64> sample;
    const std::size_t step = (keys.size() / sample.size() - 1) | 1;
    for (std::size_t at = 0; at < sample.size(); ++at) sample[at] = keys[at * step];
    sort_part<T>(sample);
    // Aims just past the ranks, towards the middle, so that the larger part can be dropped.
    const std::size_t aim = (ranks[ranks.size() / 2] - offset) * sample.size() / keys.size();
    const T pivot = sample[aim < 28 ? aim + 4 : (aim > 35 ? aim - 4 : 32)];
    std::size_t lower = divide_part(keys, pivot);
    const bool is_highest = lower == keys.size();  // Then those equal to it are done.
    if (is_highest)
      lower = pivot == std::numeric_limits<T>::min() ? 0 : divide_part<T>(keys, pivot - 1);
    misses += 64 * std::min(lower, keys.size() - lower) < keys.size() ? 1 : 0;
    const auto below =
        static_cast<std::size_t>(std::ranges::lower_bound(ranks, offset + lower) - ranks.begin());
    if (!is_highest)
      select_within(keys.subspan(lower), offset + lower, ranks.subspan(below), job, misses);
    keys = keys.first(lower);
    ranks = ranks.first(below);
  }
}

void select_narrow(std::span<std::int32_t> keys, std::span<const std::size_t> ranks, Job& job) {
  select_within(keys, 0, ranks, job);
}

void select_wide(std::span<std::int64_t> keys, std::span<const std::size_t> ranks, Job& job) {
  select_within(keys, 0, ranks, job);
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

void quickselect(std::span<std::int32_t> keys, std::span<const std::size_t> ranks, Job& job) {
  INSPAN_SIMD_TABLE(select_narrow)[job.simd()](keys, ranks, job);
}

void quickselect(std::span<std::int64_t> keys, std::span<const std::size_t> ranks, Job& job) {
  INSPAN_SIMD_TABLE(select_wide)[job.simd()](keys, ranks, job);
}

}  // namespace inspan::lazy
#endif
