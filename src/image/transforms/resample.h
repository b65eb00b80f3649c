#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/memory/buffer.h"
#include "core/system/simd.h"
#include "inspan/array.h"
#include "inspan/box.h"

// Shrinking as OpenCV's INTER_LINEAR_EXACT does it, for any part of the result.

namespace inspan {

/// A pixel of the result is a blend of the source's `first` and the next.
struct Tap {
  std::uint16_t first = 0;
  std::uint16_t weight = 0;  ///< Of the next, in 256ths.
};

/// For each of the `to` pixels along an axis of `from` pixels, which is no shorter.
std::vector<Tap> taps_for(std::size_t from, std::size_t to);

/// Grey pixels with spare bytes after them: the last row and column have a next to be read.
class PaddedGrey {
 public:
  /// Copies a part of a grey image.
  PaddedGrey(const Array& grey, const Box& part);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t height() const { return height_; }
  [[nodiscard]] const std::uint8_t* row(std::size_t y) const { return &pixels_[y * width_]; }
  [[nodiscard]] std::span<std::uint8_t> pixels() { return pixels_.span().first(width_ * height_); }

 private:
  std::size_t width_;
  std::size_t height_;
  Buffer<std::uint8_t> pixels_;
};

/// Keeps its working memory between calls. For one thread.
class Resampler {
 public:
  /// A row of the result may be written up to the next multiple of this many pixels.
  static constexpr std::size_t kRowGrain = 32;

  explicit Resampler(SimdTarget simd) : simd_(simd) {}

  void resample(const PaddedGrey& source, std::span<const Tap> columns, std::span<const Tap> rows,
                std::uint8_t* to, std::size_t stride);

  /// How eight pixels of a row pick their pairs from loads of 16 bytes.
  struct Work {
    std::size_t loads = 0;                 ///< For each eight. 0: they are picked one by one.
    std::vector<std::uint32_t> starts;     ///< Of each load.
    std::vector<std::uint8_t> selections;  ///< 16 for each load.
    std::vector<std::uint16_t> weights;
    std::vector<std::uint16_t> pairs;  ///< Two rows, with the first pixel in the low byte.
  };

 private:
  void plan(std::span<const Tap> columns);

  SimdTarget simd_;
  Work work_;
};

}  // namespace inspan
