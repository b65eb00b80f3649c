#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "core/memory/buffer.h"
#include "draw/colours.h"
#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

inline std::int32_t nearest_pixel(double place) {
  return static_cast<std::int32_t>(std::lround(place));
}

inline Point centre_of(const Box& box) {
  return {box.x + (box.width - 1) / 2.0, box.y + (box.height - 1) / 2.0};
}

/// An RGB copy of an image, to draw results on.
class Canvas {
 public:
  /// Of 8-bit grey or RGB.
  explicit Canvas(const Array& image8);
  /// White.
  explicit Canvas(Size size);

  [[nodiscard]] Size size() const {
    return {static_cast<std::int32_t>(width_), static_cast<std::int32_t>(height_)};
  }
  /// A pen that stays visible when the picture is shrunk to a screen.
  [[nodiscard]] double default_thickness() const;
  /// Covers that share of a pixel, if it is in the image.
  void blend(std::int32_t x, std::int32_t y, Colour colour, double cover);
  /// Anti-aliased; what lies outside the image is left out.
  void draw_line(Point from, Point to, Colour colour, double thickness);
  /// From each corner to the next.
  void draw_outline(std::span<const Point> corners, Colour colour, double thickness);
  /// The part of the box that lies in the image.
  void fill(const Box& box, Colour colour);
  /// Another, whose top left pixel goes there. It must fit.
  void paste(const Canvas& other, std::int32_t x, std::int32_t y);
  /// Anti-aliased, as is the next.
  void fill_disc(Point centre, double radius, Colour colour);
  /// The corners go round a convex shape, either way.
  void fill_convex(std::span<const Point> corners, Colour colour);
  /// The outline, inside the box.
  void draw_box(const Box& box, Colour colour, double thickness);
  /// Smooths the part of the box that lies in the image until only its broadest shades are left.
  void blur(const Box& box);
  /// The same, with a few flat cells.
  void mosaic(const Box& box);
  Array finish() &&;

 private:
  struct CellMeans;

  [[nodiscard]] CellMeans means_in(const Box& part, std::int32_t most_cells);
  [[nodiscard]] Box clipped(const Box& box) const;
  std::uint8_t* pixel_at(std::int32_t x, std::int32_t y) {
    return &rgb_[3 * (static_cast<std::size_t>(y) * width_ + static_cast<std::size_t>(x))];
  }

  std::size_t width_;
  std::size_t height_;
  Buffer<std::uint8_t> rgb_;
};

}  // namespace inspan
