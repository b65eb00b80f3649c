// Sorts kRows vectors of kLanes integers without a branch. Compiled once for each SIMD target.
//
// It is a bitonic network over the order lane * kRows + row, in which most comparisons are between
// whole vectors and need no shuffle. A transposition at the end restores the order of memory.

#if defined(INSPAN_SORTING_NETWORK_H) == defined(HWY_TARGET_TOGGLE)
#ifdef INSPAN_SORTING_NETWORK_H
#undef INSPAN_SORTING_NETWORK_H
#else
#define INSPAN_SORTING_NETWORK_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {

template <class T, std::size_t kRows, std::size_t kLanes, class = std::make_index_sequence<kLanes>>
class SortingNetwork;

template <class T, std::size_t kRows, std::size_t kLanes, std::size_t... kLane>
class SortingNetwork<T, kRows, kLanes, std::index_sequence<kLane...>> {
  static_assert(kRows >= kLanes);
  // Highway 1.0 has no shuffle by a constant pattern, which the compiler's own vectors do.
  using Vector [[gnu::vector_size(kLanes * sizeof(T))]] = T;

 public:
  static HWY_NOINLINE void sort(T* keys) {
    Vector rows[kRows];
#pragma GCC unroll 32
    for (std::size_t row = 0; row < kRows; ++row) {
      hwy::CopyBytes<sizeof(Vector)>(keys + row * kLanes, &rows[row]);
    }
    sort_columns<kRows>(rows);
    merge_columns<2>(rows);
#pragma GCC unroll 8
    for (std::size_t first = 0; first < kRows; first += kLanes) {
      transpose<kLanes / 2>(rows + first);
#pragma GCC unroll 16
      for (std::size_t column = 0; column < kLanes; ++column) {
        hwy::CopyBytes<sizeof(Vector)>(&rows[first + column], keys + column * kRows + first);
      }
    }
  }

 private:
  static HWY_INLINE void order(Vector& low, Vector& high) {
    const Vector x = low;
    const Vector y = high;
    low = x > y ? y : x;
    high = x > y ? x : y;
  }

  /// Batcher's odd-even merge of two sorted halves, of the rows that are kStep apart.
  template <std::size_t kCount, std::size_t kStep>
  static HWY_INLINE void merge_halves(Vector* rows) {
    if constexpr (2 * kStep == kCount) {
      order(rows[0], rows[kStep]);
    } else {
      merge_halves<kCount, 2 * kStep>(rows);
      merge_halves<kCount, 2 * kStep>(rows + kStep);
#pragma GCC unroll 16
      for (std::size_t row = kStep; row + kStep < kCount; row += 2 * kStep)
        order(rows[row], rows[row + kStep]);
    }
  }

  template <std::size_t kCount>
  static HWY_INLINE void sort_columns(Vector* rows) {
    if constexpr (kCount > 1) {
      sort_columns<kCount / 2>(rows);
      sort_columns<kCount / 2>(rows + kCount / 2);
      merge_halves<kCount, 1>(rows);
    }
  }

  template <std::size_t kCount>
  static HWY_INLINE void sort_bitonic_columns(Vector* rows) {
    if constexpr (kCount > 1) {
#pragma GCC unroll 16
      for (std::size_t row = 0; row < kCount / 2; ++row) order(rows[row], rows[row + kCount / 2]);
      sort_bitonic_columns<kCount / 2>(rows);
      sort_bitonic_columns<kCount / 2>(rows + kCount / 2);
    }
  }

  /// Gives x the lanes of both whose number lacks kBit, and y the others. It undoes itself.
  template <std::size_t kBit>
  static HWY_INLINE void exchange(Vector& x, Vector& y) {
    const Vector lower =
        __builtin_shufflevector(x, y, ((kLane & kBit) != 0 ? kLanes + kLane - kBit : kLane)...);
    y = __builtin_shufflevector(x, y, ((kLane & kBit) != 0 ? kLanes + kLane : kLane + kBit)...);
    x = lower;
  }

  /// Orders the lanes that are kBit apart, then half as far, and so on, in two vectors at once.
  template <std::size_t kBit>
  static HWY_INLINE void order_lanes(Vector& x, Vector& y) {
    if constexpr (kBit > 0) {
      exchange<kBit>(x, y);
      order(x, y);
      exchange<kBit>(x, y);
      order_lanes<kBit / 2>(x, y);
    }
  }

  /// Joins sorted runs of kGroup / 2 columns into runs of kGroup, and so on up to all.
  template <std::size_t kGroup>
  static HWY_INLINE void merge_columns(Vector* rows) {
    constexpr std::size_t kHalf = kGroup / 2;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < kRows / 2; ++row) {
      Vector& top = rows[row];
      Vector& bottom = rows[kRows - 1 - row];
      Vector low = top;
      Vector high = __builtin_shufflevector(bottom, bottom, (kLane ^ (kGroup - 1))...);
      order(low, high);
      top = __builtin_shufflevector(low, high, ((kLane & kHalf) != 0 ? kLanes + kLane : kLane)...);
      bottom =
          __builtin_shufflevector(low, high, ((kLane & kHalf) != 0 ? kLane : kLanes + kLane)...);
      bottom = __builtin_shufflevector(bottom, bottom, (kLane ^ (kGroup - 1))...);
      order_lanes<kHalf / 2>(top, bottom);
    }
    sort_bitonic_columns<kRows>(rows);
    if constexpr (kGroup < kLanes) merge_columns<2 * kGroup>(rows);
  }

  template <std::size_t kBit>
  static HWY_INLINE void transpose(Vector* rows) {
    if constexpr (kBit > 0) {
#pragma GCC unroll 16
      for (std::size_t row = 0; row < kLanes; ++row) {
        if ((row & kBit) == 0) exchange<kBit>(rows[row], rows[row + kBit]);
      }
      transpose<kBit / 2>(rows);
    }
  }
};

}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
