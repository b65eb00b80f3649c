// Turns every sort into one of signed integers.

#include "array/primitives/sort/sort_row.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "array/graph/scalar.h"
#include "array/primitives/sort/quicksort.h"

namespace inspan::lazy {
namespace {

template <class T>
using Key = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Its own inverse: it turns round the order of the negative ones.
template <class Integer>
Integer mirror(Integer bits) {
  return bits ^ ((bits >> (8 * sizeof bits - 1)) & std::numeric_limits<Integer>::max());
}

/// In the order of the values, with -0 before 0 and every NaN last.
template <class T>
Key<T> key_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return mirror(
        std::bit_cast<Key<T>>(is_nan(value) ? std::numeric_limits<T>::quiet_NaN() : value));
  } else {
    return value;
  }
}

template <class Body>
void in_stretches(const RowToSort& row, Job& job, const Body& body) {
  constexpr std::size_t kStretch = 1 << 17;
  if (row.threads == 1 || row.length < 2 * kStretch) return body(Range{0, row.length});
  job.parallel_for(row.length, kStretch, body);
}

template <class T>
void sort_values(const RowToSort& row, Job& job) {
  const auto* __restrict values = reinterpret_cast<const T*>(row.input);
  auto* __restrict keys = reinterpret_cast<Key<T>*>(row.output);
  in_stretches(row, job, [=](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) keys[at] = key_of(values[at]);
  });
  if (!row.ranks.empty()) {
    quickselect({keys, row.length}, row.ranks, job);
    for (std::size_t at = 0; std::is_floating_point_v<T> && at < row.ranks.size(); ++at)
      keys[row.ranks[at]] = mirror(keys[row.ranks[at]]);
    return;
  }
  quicksort({keys, row.length}, row.threads, job);
  if constexpr (std::is_floating_point_v<T>) {
    in_stretches(row, job, [=](Range range) {
      for (std::size_t at = range.begin; at < range.end; ++at) keys[at] = mirror(keys[at]);
    });
  }
}

/// `places` come in rising order. Each gets the highest bits of its key above it, and they are
/// sorted together; where those bits tie, the next ones decide.
template <class T>
void sort_places(const T* values, std::span<std::int64_t> places, int place_bits,
                 std::size_t threads, Job& job) {
  const auto key_at = [&](std::int64_t place) {
    return static_cast<std::int64_t>(key_of<T>(values[place] + T{0}));  // Makes -0 into 0.
  };
  if (places.size() <= 8) {
    for (auto next = places.begin(); next != places.end(); ++next) {
      const auto later = std::ranges::upper_bound(places.begin(), next, key_at(*next), {}, key_at);
      std::rotate(later, next, next + 1);
    }
    return;
  }
  std::int64_t lowest = std::numeric_limits<Key<T>>::min();
  std::int64_t highest = std::numeric_limits<Key<T>>::max();
  if (sizeof(T) == 8 || place_bits > 31) {
    std::swap(lowest, highest);
    for (const std::int64_t place : places) {
      lowest = std::min(lowest, key_at(place));
      highest = std::max(highest, key_at(place));
    }
  }
  const auto above_lowest = [&](std::int64_t key) {
    return static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(lowest);
  };
  const int dropped =
      std::max(0, static_cast<int>(std::bit_width(above_lowest(highest))) + place_bits - 63);
  for (std::int64_t& place : places) {
    place |= static_cast<std::int64_t>(above_lowest(key_at(place)) >> dropped << place_bits);
  }
  quicksort(places, threads, job);

  const std::int64_t place_mask = (std::int64_t{1} << place_bits) - 1;
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    const std::int64_t prefix = places[first] >> place_bits;
    for (; end < places.size() && places[end] >> place_bits == prefix; ++end)
      places[end] &= place_mask;
    if (dropped > 0 && end - first > 1) {
      sort_places(values, places.subspan(first, end - first), place_bits, 1, job);
    }
  }
}

void sort_bytes(const RowToSort& row) {
  const auto* values = reinterpret_cast<const std::uint8_t*>(row.input);
  std::array<std::size_t, 256> counts{};
  for (std::size_t at = 0; at < row.length; ++at) ++counts[values[at]];
  if (!row.gives_indices) {
    std::byte* next = row.output;
    for (std::size_t value = 0; value < counts.size(); ++value) {
      next = std::fill_n(next, counts[value], static_cast<std::byte>(value));
    }
    return;
  }
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::size_t{0});
  for (std::size_t at = 0; at < row.length; ++at) {
    reinterpret_cast<std::size_t*>(row.output)[counts[values[at]]++] = at;
  }
}

}  // namespace

void sort_row(const RowToSort& row, Job& job) {
  visit_basic_type(row.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) == 1) {
      sort_bytes(row);
    } else if (!row.gives_indices) {
      sort_values<T>(row, job);
    } else {
      const std::span places(reinterpret_cast<std::int64_t*>(row.output), row.length);
      std::iota(places.begin(), places.end(), std::int64_t{0});
      sort_places(reinterpret_cast<const T*>(row.input), places,
                  static_cast<int>(std::bit_width(row.length)), row.threads, job);
    }
  });
}

}  // namespace inspan::lazy
