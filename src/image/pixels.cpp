#include "image/pixels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

/// The values that stand for black and white.
Interval nominal_range(Interval seen, bool is_integer) {
  constexpr double kMinLevels = 32;  // With fewer, rounding would invent and erase edges.
  if (seen.low >= 0) {
    for (const double white : {1.0, 255.0, 1023.0, 4095.0, 16383.0, 65535.0}) {
      if (seen.high > white) continue;
      const bool is_exact = seen.low == seen.high || (is_integer && white <= 255);
      if (is_exact || (seen.high - seen.low) * 255 / white >= kMinLevels) return {0, white};
      break;
    }
  }
  return seen.low < seen.high ? seen : Interval{std::min(seen.low, 0.0), std::max(seen.high, 0.0)};
}

std::uint8_t level_of(double value, Interval range) {
  // Halves, because the difference of two large doubles can overflow.
  const double fraction = (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
  return static_cast<std::uint8_t>(fraction > 0 ? std::nearbyint(std::min(fraction, 1.0) * 255)
                                                : 0);
}

template <class T>
void require_finite(T value, std::size_t pixel, const ImageSize& size) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isfinite(value)) {
      fail(ErrorCode::bad_input, "the image holds {} at row {}, column {}; pixels must be finite",
           value, pixel / size.width, pixel % size.width);
    }
  }
}

template <class T>
Array narrowed(std::span<const T> samples, const ImageSize& size, bool is_bool) {
  const auto value_at = [&](std::size_t index) {
    return is_bool ? static_cast<double>(samples[index] != 0) : static_cast<double>(samples[index]);
  };
  Interval colours;
  double most_opaque = 0;
  for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
    const std::size_t first = pixel * size.channels;
    for (std::size_t at = 0; at < size.channels; ++at) {
      require_finite(samples[first + at], pixel, size);
    }
    const double alpha = size.has_alpha() ? value_at(first + size.colours()) : 1;
    most_opaque = std::max(most_opaque, alpha);
    for (std::size_t at = 0; alpha > 0 && at < size.colours(); ++at) {
      colours.include(value_at(first + at));
    }
  }
  const Interval range =
      most_opaque > 0 ? nominal_range(colours, std::is_integral_v<T>) : Interval{0, 1};
  const Interval opacity = nominal_range({most_opaque, most_opaque}, true);

  Buffer<std::uint8_t> bytes(samples.size());
  for (std::size_t first = 0; first < samples.size(); first += size.channels) {
    for (std::size_t at = 0; at < size.channels; ++at) {
      bytes[first + at] = level_of(value_at(first + at), at < size.colours() ? range : opacity);
    }
  }
  return std::move(bytes).into_array(size.shape());
}

/// Strokes on a clear sheet get the opposite tone. A picture with holes gets its own main tone,
/// so that the holes add as little as they can.
unsigned ground_for(std::span<const std::uint8_t> samples, const ImageSize& size) {
  std::size_t dark = 0;
  std::size_t bright = 0;
  for (std::size_t first = 0; first < samples.size(); first += size.channels) {
    if (samples[first + size.colours()] < 128) continue;
    const std::uint8_t* colour = &samples[first];
    ++(*std::max_element(colour, colour + size.colours()) < 128 ? dark : bright);
  }
  const bool is_strokes = std::min(dark, bright) == 0 ? 2 * (dark + bright) < size.pixels()
                                                      : 5 * (dark + bright) < size.pixels();
  return (is_strokes ? dark > bright : bright > dark) ? 255 : 0;
}

}  // namespace

void check_image_size(std::size_t width, std::size_t height) {
  if (width == 0 || height == 0) {
    fail(ErrorCode::bad_input, "the image is empty: {} x {} pixels", width, height);
  }
  if (width > kMaxImageSide || height > kMaxImageSide || width * height > kMaxImagePixels) {
    fail(ErrorCode::too_large,
         "the image is too large: {} x {} pixels, and the limits are {} a side and {} in all",
         width, height, kMaxImageSide, kMaxImagePixels);
  }
}

ImageSize image_size(const Shape& shape) {
  if (shape.size() != 2 && (shape.size() != 3 || shape[2] < 1 || shape[2] > 4)) {
    fail(ErrorCode::bad_input,
         "an image has the shape (height, width) or (height, width, 1 to 4 channels), not {}",
         to_text(shape));
  }
  check_image_size(shape[1], shape[0]);
  return {shape[1], shape[0], shape.size() == 3 ? shape[2] : 1};
}

Array to_8bit(const Array& image) {
  const ImageSize size = image_size(image.shape());
  if (image.dtype() == DType::uint8) return image.reshape(size.shape());
  return visit_elements(image, [&](auto samples) {
    return narrowed(samples, size, image.dtype() == DType::boolean);
  });
}

Array scaled_to_grey(const Array& counts) {
  return visit_elements(counts, [&](auto values) {
    Interval range{0, 0};
    for (const auto value : values) range.high = std::max(range.high, static_cast<double>(value));
    Buffer<std::uint8_t> levels(values.size(), 0);
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at] > 0) levels[at] = level_of(static_cast<double>(values[at]), range);
    }
    return std::move(levels).into_array(counts.shape());
  });
}

Array flattened(const Array& image8) {
  const ImageSize size = image_size(image8.shape());
  if (!size.has_alpha()) return image8;
  const auto samples = image8.values<std::uint8_t>();
  const unsigned ground = ground_for(samples, size);
  const ImageSize flat{size.width, size.height, size.colours()};
  Buffer<std::uint8_t> bytes(flat.pixels() * flat.channels);
  for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
    const std::uint8_t* from = &samples[pixel * size.channels];
    const unsigned alpha = from[flat.channels];
    for (std::size_t at = 0; at < flat.channels; ++at) {
      bytes[pixel * flat.channels + at] =
          static_cast<std::uint8_t>((from[at] * alpha + ground * (255 - alpha) + 127) / 255);
    }
  }
  return std::move(bytes).into_array(flat.shape());
}

Array nonzero_pixels(const Array& image) {
  const ImageSize size = image_size(image.shape());
  const Shape shape{size.height, size.width};
  if (image.dtype() == DType::uint8 && size.channels == 1) return image.reshape(shape);
  return visit_elements(image, [&](auto samples) {
    Buffer<std::uint8_t> mask(size.pixels());
    for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
      const auto channels = samples.subspan(pixel * size.channels, size.channels);
      for (const auto value : channels) require_finite(value, pixel, size);
      const bool is_set = std::ranges::any_of(channels.first(size.colours()),
                                              [](auto value) { return value != 0; });
      mask[pixel] = is_set && (!size.has_alpha() || channels.back() > 0);
    }
    return std::move(mask).into_array(shape);
  });
}

}  // namespace inspan
