#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "array/graph/scalar.h"
#include "array/graph/settings.h"

namespace inspan::lazy {

/// One fold of one element type, as the CPU does it.
template <Fold kFold, class T>
struct FoldRule {
  static constexpr bool kAccumulates = kFold == Fold::sum || kFold == Fold::prod;
  static constexpr bool kSeeksLow = kFold == Fold::min || kFold == Fold::argmin;
  static constexpr bool kFindsIndex = kFold == Fold::argmin || kFold == Fold::argmax;
  using MultiDouble = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
  using Total = std::conditional_t<kAccumulates, MultiDouble, T>;

  static constexpr Total identity() {
    using Limits = std::numeric_limits<Total>;
    if constexpr (kAccumulates) return kFold == Fold::sum ? 0 : 1;
    if constexpr (Limits::has_infinity) return kSeeksLow ? Limits::infinity() : -Limits::infinity();
    return kSeeksLow ? Limits::max() : Limits::lowest();
  }

  /// The first NaN beats everything.
  static constexpr bool beats(T value, T best) {
    return (kSeeksLow ? value < best : value > best) | (is_nan(value) & !is_nan(best));
  }

  static constexpr Total fold(Total total, Total value) {
    if constexpr (kAccumulates) {
      using Wrapping = std::conditional_t<std::is_integral_v<Total>, std::uint64_t, Total>;
      const auto x = static_cast<Wrapping>(total);
      const auto y = static_cast<Wrapping>(value);
      return static_cast<Total>(kFold == Fold::sum ? x + y : x * y);
    } else {
      return is_nan(total) | (kSeeksLow ? total < value : total > value) ? total : value;
    }
  }
};

}  // namespace inspan::lazy
