#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "inspan/array.h"

namespace inspan::lazy {

/// NumPy's cast on x86: a float that the integer cannot hold, NaN too, becomes its lowest value,
/// and uint8 is reached through int32.
template <class To, class From>
constexpr To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, std::uint8_t>) {
    return static_cast<To>(convert<std::int32_t>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::lowest());
    return static_cast<To>((value > kLowest) & (value < -kLowest) ? value : kLowest);
  } else {
    return static_cast<To>(value);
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

Bits cast_bits(Bits bits, DType from, DType to);

}  // namespace inspan::lazy
