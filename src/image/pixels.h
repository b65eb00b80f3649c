#pragma once

#include <cstddef>
#include <cstdint>

#include "inspan/array.h"

namespace inspan {

constexpr std::size_t kMaxImageSide = 65535;
constexpr std::size_t kMaxImagePixels = std::size_t{1} << 28;

// For operations' descriptions.
constexpr const char* kImageLimit = "An image has at most 65,535 pixels a side and 2^28 in all";
constexpr const char* kImageFormats = "PNG, JPEG, TIFF, BMP, PNM or .npy";

struct ImageSize {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t channels = 1;  ///< Grey, grey and alpha, RGB, or RGBA.

  [[nodiscard]] std::size_t pixels() const { return width * height; }
  [[nodiscard]] bool has_alpha() const { return channels % 2 == 0; }
  [[nodiscard]] std::size_t colours() const { return channels > 2 ? 3 : 1; }
  [[nodiscard]] Shape shape() const {
    return channels == 1 ? Shape{height, width} : Shape{height, width, channels};
  }
};

/// Throws if the image is empty or beyond the limits.
void check_image_size(std::size_t width, std::size_t height);

/// Throws unless the shape is an image's.
ImageSize image_size(const Shape& shape);

/// The image in 8 bits, with the same channels. The range that stands for black to white is found
/// from the values, as docs/hough.md tells. Throws on NaN and infinities.
Array to_8bit(const Array& image);

/// 0 is black and the largest value is white. For counts and other values that are not negative.
Array scaled_to_grey(const Array& counts);

/// An 8-bit image without alpha: as a viewer shows it, on a ground that leaves it visible.
Array flattened(const Array& image8);

/// uint8, and not zero where a pixel is neither zero nor hidden by its alpha.
Array nonzero_pixels(const Array& image);

}  // namespace inspan
