#pragma once

#include <cstdint>

namespace inspan {

/// In pixels.
struct Size {
  std::int32_t width = 0;
  std::int32_t height = 0;

  bool operator==(const Size&) const = default;
};

/// Pixel centres are at whole numbers; y points down.
struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

/// Pixels from the top left corner (x, y) to the right and down.
struct Box {
  std::int32_t x = 0;
  std::int32_t y = 0;
  std::int32_t width = 0;
  std::int32_t height = 0;

  bool operator==(const Box&) const = default;
};

}  // namespace inspan
