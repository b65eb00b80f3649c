#pragma once

#include <optional>
#include <span>

#include "core/job.h"
#include "draw/canvas.h"

namespace inspan {

/// An image as a person sees it, to mark results on. At a wanted size it keeps its shape, in the
/// middle of a white picture, and the marks are drawn at that size.
class Overlay {
 public:
  /// At a wanted size, a still image gets axes.
  enum class Of : std::uint8_t { still, film };

  Overlay(const Array& image, std::optional<Size> wanted, Job& job, Of kind = Of::still);

  /// Where these lie in the picture.
  [[nodiscard]] Point place(Point in_image) const;
  [[nodiscard]] Box place(const Box& in_image) const;
  /// From each corner in the image to the next. `weight` multiplies the usual pen.
  void draw_outline(std::span<const Point> corners, Colour colour, double weight = 1);

 private:
  Size own_;
  Box area_;

 public:
  Canvas canvas;
};

}  // namespace inspan
