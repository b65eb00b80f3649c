#pragma once

#include <array>
#include <cstdint>

#include "core/buffer.h"
#include "ops/image/pixels.h"

namespace inspan {

using Colour = std::array<std::uint8_t, 3>;

/// Pixel centres are at whole numbers; y points down.
struct Point {
  double x = 0;
  double y = 0;
};

/// An RGB copy of an image, to draw results on.
class Canvas {
 public:
  explicit Canvas(const Array& image);

  /// A pen that stays visible when the picture is shrunk to a screen.
  [[nodiscard]] double default_thickness() const;
  /// Anti-aliased; what lies outside the image is left out.
  void draw_line(Point from, Point to, Colour colour, double thickness);
  Array finish() &&;

 private:
  ImageSize size_;
  Buffer<std::uint8_t> rgb_;
};

}  // namespace inspan
