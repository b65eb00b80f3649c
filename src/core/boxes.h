#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

inline Box bounds_of(const Array& image) {
  return {0, 0, static_cast<std::int32_t>(image.shape()[1]),
          static_cast<std::int32_t>(image.shape()[0])};
}

inline bool is_empty(const Box& box) {
  return box.width <= 0 || box.height <= 0;
}

inline double area_of(const Box& box) {
  return static_cast<double>(box.width) * box.height;
}

/// Has a side of 0 if they do not meet.
inline Box intersection(const Box& one, const Box& other) {
  const std::int32_t x = std::max(one.x, other.x);
  const std::int32_t y = std::max(one.y, other.y);
  const auto extent = [](std::int64_t end, std::int64_t other_end, std::int64_t start) {
    return static_cast<std::int32_t>(std::max<std::int64_t>(std::min(end, other_end) - start, 0));
  };
  return {x, y, extent(std::int64_t{one.x} + one.width, std::int64_t{other.x} + other.width, x),
          extent(std::int64_t{one.y} + one.height, std::int64_t{other.y} + other.height, y)};
}

/// The smallest box that holds both.
inline Box union_of(const Box& one, const Box& other) {
  const std::int32_t x = std::min(one.x, other.x);
  const std::int32_t y = std::min(one.y, other.y);
  return {x, y, std::max(one.x + one.width, other.x + other.width) - x,
          std::max(one.y + one.height, other.y + other.height) - y};
}

/// Intersection over union.
inline double overlap_of(const Box& one, const Box& other) {
  const double shared = area_of(intersection(one, other));
  return shared > 0 ? shared / (area_of(one) + area_of(other) - shared) : 0;
}

inline Array array_of(const Box& box) {
  return Array::copy(std::array{box.x, box.y, box.width, box.height}, {4});
}

}  // namespace inspan
