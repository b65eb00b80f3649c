#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

// Without branches, so that loops of these are vectorised. float16.cl is the same for devices.

namespace inspan {

inline float float_of_half(std::uint16_t half) {
  const std::uint32_t size = half & 0x7FFFU;
  const auto subnormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(size)) * 0x1p-24F);
  const std::uint32_t normal = (size << 13) + (size >= 0x7C00 ? 224U << 23 : 112U << 23);
  return std::bit_cast<float>((size < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
}

inline std::uint16_t half_of(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7FFFFFFFU;
  // Beside 0.5, a float's last place is the smallest half.
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::fabs(value) + 0.5F) & 0x7FFU;
  const std::uint32_t normal = (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
  const std::uint32_t finite = size < 0x38800000 ? subnormal : normal;
  const std::uint32_t other = size > 0x7F800000 ? 0x7E00 : 0x7C00;
  return static_cast<std::uint16_t>((size < 0x477FF000 ? finite : other) | (bits >> 16 & 0x8000));
}

/// Through a float that is rounded to odd, so that it is not rounded twice.
inline std::uint16_t half_of(double value) {
  const auto near = static_cast<float>(value);
  const std::uint32_t towards_zero =
      std::bit_cast<std::uint32_t>(near) - (std::fabs(near) > std::fabs(value) ? 1U : 0U);
  return half_of(std::bit_cast<float>(towards_zero | (near != value ? 1U : 0U)));
}

}  // namespace inspan
