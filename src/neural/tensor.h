#pragma once

#include <optional>

#include "image/geometry.h"
#include "inspan/array.h"

namespace inspan {

/// A grid of pixels laid over an image. Here a pixel's corners are at whole numbers, not its
/// centre.
struct ImageView {
  Point origin;  ///< The outer corner of its first pixel.
  Point across;  ///< From one of its pixels to the next.
  Point down;
  Size size;

  /// One that covers a parallelogram with these sides.
  static ImageView around(Point centre, Point width, Point height, Size size) {
    return {centre - 0.5 * (width + height), 1.0 / size.width * width, 1.0 / size.height * height,
            size};
  }

  [[nodiscard]] Point in_image(Point place) const {
    return origin + place.x * across + place.y * down;
  }
};

/// What a network expects of its pixels.
struct PixelFormat {
  bool is_bgr = false;
  float scale = 1;  ///< Times a level from 0 to 255, then plus the offset.
  float offset = 0;
  /// The level beyond the image. Without it, that of the nearest pixel.
  std::optional<float> fill{};
};

/// float32 of the shape (1, 3, height, width), from 8-bit grey or RGB. Where the view shrinks the
/// image, a pixel is a mean of those that it stands for.
Array tensor_of(const Array& image8, const ImageView& view, const PixelFormat& format);

}  // namespace inspan
