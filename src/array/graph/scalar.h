#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/float16.h"
#include "inspan/array.h"

namespace inspan::lazy {

/// NumPy's cast on x86: a float that the integer cannot hold, NaN too, becomes its lowest value.
/// Narrower integers are reached through int32, and uint32 through int64.
template <class To, class From>
inline To convert(From value) {
  if constexpr (std::is_same_v<From, Float16>) {
    return convert<To>(float_of_half(value.bits));
  } else if constexpr (std::is_same_v<To, Float16>) {
    using Real = std::conditional_t<std::is_same_v<From, double>, double, float>;
    return std::bit_cast<Float16>(half_of(static_cast<Real>(value)));
  } else if constexpr (std::is_integral_v<From> || std::is_floating_point_v<To>) {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  } else if constexpr (sizeof(To) < 4) {
    return static_cast<To>(convert<std::int32_t>(value));
  } else if constexpr (std::is_same_v<To, std::uint32_t>) {
    return static_cast<To>(convert<std::int64_t>(value));
  } else if constexpr (std::is_same_v<To, std::uint64_t>) {
    constexpr auto kHalf = static_cast<From>(0x1p63);
    return static_cast<To>(convert<std::int64_t>(value >= kHalf ? value - kHalf : value)) ^
           (value >= kHalf ? To{1} << 63 : 0);
  } else {
    constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::lowest());
    return static_cast<To>((value > kLowest) & (value < -kLowest) ? value : kLowest);
  }
}

/// Unlike std::isnan, it suits integers too.
template <class T>
constexpr bool is_nan(T value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

/// NumPy's order, in which NaN comes last.
template <class T>
constexpr bool sorts_before(T x, T y) {
  return (x < y) | (is_nan(y) & !is_nan(x));
}

/// One element's bytes, then zeros.
using Bits = std::int64_t;

template <class T>
Bits to_bits(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(Bits bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// Between real types.
Bits cast_bits(Bits bits, DType from, DType to);

}  // namespace inspan::lazy
