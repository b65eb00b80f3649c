#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

constexpr std::size_t kMaxImageSide = 65535;
constexpr std::size_t kMaxImagePixels = std::size_t{1} << 28;

// For operations' descriptions.
constexpr const char* kImageLimit = "An image has at most 65,535 pixels a side and 2^28 in all";
constexpr const char* kImageFormats = "PNG, JPEG, HEIC, WebP, AVIF, TIFF, BMP, PNM or .npy";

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

template <class T>
T nearest_sample(double value) {
  if constexpr (std::is_integral_v<T>)
    value = std::clamp(std::nearbyint(value), -0x1p63, 0x1p63 - 1024);
  return static_cast<T>(value);
}

/// Throws if the image is empty or beyond the limits.
void check_image_size(std::size_t width, std::size_t height);

/// Throws unless the shape is an image's.
ImageSize image_size(const Shape& shape);

/// Which values stand for black and white in images that belong together, as docs/images.md tells.
/// uint8 needs no telling, and has no say.
class Levels {
 public:
  Levels() = default;
  explicit Levels(std::span<const Array> images);

  /// Throws on NaN and infinities.
  void include(const Array& image);
  /// The same, but a few hot pixels have no say, as they would darken a whole video.
  void include_frame(const Array& image);
  /// With the same channels. It must have been included.
  [[nodiscard]] Array to_8bit(const Array& image) const;
  /// As `flattened`, but in the image's own type.
  [[nodiscard]] Array without_alpha(const Array& image) const;
  /// The value for a level from 0 to 255.
  [[nodiscard]] double value_of(double level) const;

 private:
  double least_ = HUGE_VAL;  // Of the colours that are not hidden.
  double most_ = -HUGE_VAL;
  double most_opaque_ = 0;
  bool is_whole_ = true;
};

/// On a scale of its own.
inline Array to_8bit(const Array& image) {
  return Levels({&image, 1}).to_8bit(image);
}

/// Whether its type holds more than 8 bits, which stages that make an image of it keep.
inline bool is_deep(const Array& image) {
  return size_of(image.dtype()) > 1;
}
/// Whether it has a deep type only by chance, as a mask or a list of small numbers does.
bool is_shallow_in_deep_type(const Array& image);

/// Whether it holds whole numbers from 0 to 65535, in a type of more than 8 bits.
bool is_16bit(const Array& image);

/// 0 is black and the largest value is white. For counts and other values that are not negative.
Array scaled_to_grey(const Array& counts);

/// An 8-bit image without alpha: as a viewer shows it, on a ground that leaves it visible.
Array flattened(const Array& image8);
/// On the tone that `model` gets, if that has alpha too.
Array flattened(const Array& image8, const Array& model8);

/// The part of an image in a box that lies within it.
Array cropped(const Array& image, const Box& box);

/// uint8, and not zero where a pixel is neither zero nor hidden by its alpha.
Array nonzero_pixels(const Array& image);

}  // namespace inspan
