#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "image/geometry.h"
#include "image/pixels.h"

namespace inspan {

/// Red, green, blue and 0; the three are alike in a grey image.
using Rgb = float __attribute__((vector_size(16)));

/// In the channel where they differ most.
inline float contrast(const Rgb& one, const Rgb& other) {
  const Rgb apart = one > other ? one - other : other - one;
  return std::max({apart[0], apart[1], apart[2]});
}

/// Whether noise and uneven light could explain their difference.
inline bool are_alike(const Rgb& one, const Rgb& other) {
  return contrast(one, other) <= 7 + 0.02F * (one[0] + one[1] + one[2]);
}

/// Reads an 8-bit grey or RGB image anywhere. Beyond it lies its nearest pixel.
class PixelSampler {
 public:
  explicit PixelSampler(const Array& image)
      : pixels_(image.values<std::uint8_t>().data()),
        size_(image_size(image.shape())),
        last_{static_cast<double>(size_.width - 1), static_cast<double>(size_.height - 1)} {}

  [[nodiscard]] Point last() const { return last_; }
  [[nodiscard]] bool holds(Point point, double margin = 0) const {
    return std::min({point.x, point.y, last_.x - point.x, last_.y - point.y}) >= margin;
  }

  [[nodiscard]] Rgb nearest(Point point) const {
    const Point inside = clamped(point) + Point{0.5, 0.5};
    return pixel(static_cast<std::size_t>(static_cast<int>(inside.x)),
                 static_cast<std::size_t>(static_cast<int>(inside.y)));
  }

  [[nodiscard]] Rgb between(Point point) const {
    const Point inside = clamped(point);
    const auto x = static_cast<std::size_t>(static_cast<int>(inside.x));
    const auto y = static_cast<std::size_t>(static_cast<int>(inside.y));
    const auto mixed = [](Rgb one, Rgb other, double share) {
      return one + static_cast<float>(share) * (other - one);
    };
    const auto row = [&](std::size_t at) {
      return mixed(pixel(x, at), pixel(std::min(x + 1, size_.width - 1), at),
                   inside.x - static_cast<double>(x));
    };
    return mixed(row(y), row(std::min(y + 1, size_.height - 1)), inside.y - static_cast<double>(y));
  }

 private:
  [[nodiscard]] Point clamped(Point point) const {
    return {std::clamp(point.x, 0.0, last_.x), std::clamp(point.y, 0.0, last_.y)};
  }
  [[nodiscard]] Rgb pixel(std::size_t x, std::size_t y) const {
    const std::uint8_t* first = pixels_ + (y * size_.width + x) * size_.channels;
    const std::size_t step = size_.channels / 2;
    using Wholes = std::int32_t __attribute__((vector_size(16)));
    return __builtin_convertvector((Wholes{first[0], first[step], first[2 * step], 0}), Rgb);
  }

  const std::uint8_t* pixels_;
  ImageSize size_;
  Point last_;
};

}  // namespace inspan
