#include "ops/image/canvas.h"

#include <algorithm>
#include <cmath>

namespace inspan {
namespace {

/// The whole numbers from `low` to `high` that are below `limit`.
Range covered(double low, double high, std::size_t limit) {
  const auto clip = [&](double value) {
    return static_cast<std::size_t>(std::clamp(value, 0.0, static_cast<double>(limit)));
  };
  return {clip(std::ceil(low)), clip(std::floor(high) + 1)};
}

}  // namespace

Canvas::Canvas(const Array& image) : size_(image_size(image.shape())), rgb_(3 * size_.pixels()) {
  const Array visible = flattened(to_8bit(image));
  const auto samples = visible.values<std::uint8_t>();
  if (size_.colours() == 3) {
    std::ranges::copy(samples, rgb_.data());
  } else {
    for (std::size_t pixel = 0; pixel < samples.size(); ++pixel) {
      std::fill_n(&rgb_[3 * pixel], 3, samples[pixel]);
    }
  }
  size_.channels = 3;
}

double Canvas::default_thickness() const {
  return std::max(1.0, std::sqrt(static_cast<double>(size_.pixels())) / 450);
}

void Canvas::draw_line(Point from, Point to, Colour colour, double thickness) {
  // Walks along the longer axis, which is called x from here on.
  const bool is_steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (is_steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  const double slope = to.x == from.x ? 0 : (to.y - from.y) / (to.x - from.x);
  const double reach = thickness / 2 * std::hypot(1.0, slope) + 0.5;
  const Range along = covered(std::min(from.x, to.x) - 0.5, std::max(from.x, to.x) + 0.5,
                              is_steep ? size_.height : size_.width);
  for (std::size_t x = along.begin; x < along.end; ++x) {
    const double centre = from.y + slope * (static_cast<double>(x) - from.x);
    const Range across =
        covered(centre - reach, centre + reach, is_steep ? size_.width : size_.height);
    for (std::size_t y = across.begin; y < across.end; ++y) {
      const double cover = std::clamp(reach - std::abs(static_cast<double>(y) - centre), 0.0, 1.0);
      std::uint8_t* pixel = &rgb_[3 * (is_steep ? x * size_.width + y : y * size_.width + x)];
      for (std::size_t channel = 0; channel < colour.size(); ++channel) {
        pixel[channel] = static_cast<std::uint8_t>(
            std::lround(pixel[channel] + cover * (colour[channel] - pixel[channel])));
      }
    }
  }
}

Array Canvas::finish() && {
  return std::move(rgb_).into_array(size_.shape());
}

}  // namespace inspan
