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
};

/// The values that stand for black and white.
Interval nominal_range(Interval seen, bool is_integer) {
  constexpr double kMinLevels = 32;  // With fewer, rounding would invent and erase edges.
  if (seen.low > seen.high) return {0, 1};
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

double value_in(const Array& image, auto sample) {
  return image.dtype() == DType::boolean ? static_cast<double>(sample != 0)
                                         : static_cast<double>(sample);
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

Levels::Levels(std::span<const Array> images) {
  for (const Array& image : images) include(image);
}

void Levels::include(const Array& image) {
  const ImageSize size = image_size(image.shape());
  if (image.dtype() == DType::uint8) return;
  is_whole_ = is_whole_ && !is_float(image.dtype());
  visit_elements(image, [&](auto samples) {
    Interval seen{least_, most_};
    for (std::size_t pixel = 0; pixel < size.pixels(); ++pixel) {
      const auto own = samples.subspan(pixel * size.channels, size.channels);
      for (const auto sample : own) require_finite(sample, pixel, size);
      const double alpha = size.has_alpha() ? value_in(image, own.back()) : 1;
      if (size.has_alpha()) most_opaque_ = std::max(most_opaque_, alpha);
      for (std::size_t at = 0; alpha > 0 && at < size.colours(); ++at)
        seen = {std::min(seen.low, value_in(image, own[at])),
                std::max(seen.high, value_in(image, own[at]))};
    }
    least_ = seen.low;
    most_ = seen.high;
  });
}

void Levels::include_frame(const Array& image) {
  constexpr std::size_t kSamplesForHotOne = 1000;
  const double before = most_;
  include(image);
  if (most_ == before) return;
  visit_elements(image, [&](auto samples) {
    // The rest must still reach into the top of the scale.
    for (const double white : {255.0, 1023.0, 4095.0, 16383.0}) {
      const auto count_above = [&](double level) {
        return static_cast<std::size_t>(std::ranges::count_if(
            samples, [&](auto sample) { return static_cast<double>(sample) > level; }));
      };
      if (white >= most_) return;
      if (count_above(white) > samples.size() / kSamplesForHotOne ||
          count_above(white / 4) <= samples.size() / kSamplesForHotOne)
        continue;
      most_ = std::max(before, white);
    }
  });
}

Array Levels::to_8bit(const Array& image) const {
  const ImageSize size = image_size(image.shape());
  if (image.dtype() == DType::uint8) return image.reshape(size.shape());
  const Interval range = nominal_range({least_, most_}, is_whole_);
  const Interval opacity = nominal_range({most_opaque_, most_opaque_}, true);
  return visit_elements(image, [&](auto samples) {
    Buffer<std::uint8_t> bytes(samples.size());
    for (std::size_t first = 0; first < samples.size(); first += size.channels) {
      for (std::size_t at = 0; at < size.channels; ++at)
        bytes[first + at] =
            level_of(value_in(image, samples[first + at]), at < size.colours() ? range : opacity);
    }
    return std::move(bytes).into_array(size.shape());
  });
}

double Levels::value_of(double level) const {
  const Interval range = nominal_range({least_, most_}, is_whole_);
  return std::lerp(range.low, range.high, level / 255);
}

Array Levels::without_alpha(const Array& image) const {
  const ImageSize size = image_size(image.shape());
  if (!size.has_alpha()) return image.reshape(size.shape());
  const Array bytes = to_8bit(image);
  const double ground = value_of(ground_for(bytes.values<std::uint8_t>(), size));
  const double opaque = nominal_range({most_opaque_, most_opaque_}, true).high;
  const ImageSize flat{size.width, size.height, size.colours()};
  return visit_elements(image, [&](auto samples) {
    using T = typename decltype(samples)::value_type;
    Buffer<T> seen(flat.pixels() * flat.channels);
    for (std::size_t at = 0; at < seen.size(); ++at) {
      const auto own = samples.subspan(at / flat.channels * size.channels, size.channels);
      seen[at] =
          nearest_sample<T>(std::lerp(ground, static_cast<double>(own[at % flat.channels]),
                                      std::max(static_cast<double>(own.back()), 0.0) / opaque));
    }
    return std::move(seen).into_array(flat.shape());
  });
}

bool is_shallow_in_deep_type(const Array& image) {
  if (!is_deep(image) || is_float(image.dtype())) return false;
  // Files of 16 bits give int32.
  const double most = image.dtype() == DType::int32 ? 1 : 255;
  return visit_elements(image, [&](auto samples) {
    return std::ranges::all_of(samples, [&](auto sample) {
      return static_cast<double>(sample) >= 0 && static_cast<double>(sample) <= most;
    });
  });
}

bool is_16bit(const Array& image) {
  if (!is_deep(image) || is_float(image.dtype())) return false;
  return visit_elements(image, [](auto samples) {
    return std::ranges::all_of(samples, [](auto sample) {
      return static_cast<double>(sample) >= 0 && static_cast<double>(sample) <= 65535;
    });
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
  return flattened(image8, image8);
}

Array flattened(const Array& image8, const Array& model8) {
  const ImageSize size = image_size(image8.shape());
  if (!size.has_alpha()) return image8;
  const auto samples = image8.values<std::uint8_t>();
  const Array& model = image_size(model8.shape()).has_alpha() ? model8 : image8;
  const unsigned ground = ground_for(model.values<std::uint8_t>(), image_size(model.shape()));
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

Array cropped(const Array& image, const Box& box) {
  const ImageSize whole = image_size(image.shape());
  const ImageSize size{static_cast<std::size_t>(box.width), static_cast<std::size_t>(box.height),
                       whole.channels};
  if (size.pixels() == whole.pixels()) return image.reshape(size.shape());
  const std::size_t pixel_bytes = whole.channels * size_of(image.dtype());
  const std::size_t first =
      static_cast<std::size_t>(box.y) * whole.width + static_cast<std::size_t>(box.x);
  const std::size_t row = size.width * pixel_bytes;
  std::shared_ptr<void> pixels = acquire_memory(size.height * row);
  for (std::size_t y = 0; y < size.height; ++y)
    std::copy_n(&image.bytes()[(first + y * whole.width) * pixel_bytes], row,
                static_cast<std::byte*>(pixels.get()) + y * row);
  return {image.dtype(), size.shape(), std::move(pixels)};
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
