#pragma once

#include <cstddef>
#include <cstdint>

#include "array/plan/kernel.h"

// What a device's code takes for granted about a kernel's shapes and strides. Kernels of one form
// and code share a source.
namespace inspan::lazy {

/// Plain bytes, so that it can be part of a cache's key.
struct StepForm {
  enum class Stride : std::uint8_t { none, unit, other };
  enum class Edge : std::uint8_t { none, clamps, wraps };

  Stride stride = Stride::none;
  Edge edge = Edge::none;
  /// Unless it is 0: the shift, by a few places along the whole of an axis.
  std::int16_t nudge = 0;
};

struct LoadForm {
  /// Its strides are the space's own, so but for edges its index is the position plus a base.
  bool follows_space = false;
  /// It reads whole, aligned packs along the last axis.
  bool is_packed = false;
  SmallVector<StepForm, 4> steps;
};

struct KernelForm {
  /// Only the last few axes have nudges, which a check of known answers must give room for.
  static constexpr std::size_t kNudgedAxes = 3;
  static constexpr std::int64_t kLargestNudge = 3;
  static constexpr std::size_t kNoBand = SIZE_MAX;

  explicit KernelForm(const Kernel& kernel);

  /// All positions and indices are well below 2^31.
  bool is_short = true;
  /// Of a map: a thread makes `repeats` packs of `pack` neighbouring elements.
  std::size_t pack = 1;
  std::size_t repeats = 1;
  /// Of a map that reads a transpose: the axis along which that is dense. Neighbouring threads take
  /// a few rows of it, so that reads as well as writes use whole sectors of memory.
  std::size_t band_axis = kNoBand;
  SmallVector<LoadForm, 8> loads;
};

/// The positions in one row of a band, and the logarithm of its rows.
struct Band {
  Band(const Shape& space, std::size_t axis);

  [[nodiscard]] std::size_t size() const { return row << row_bits; }

  std::size_t row = 1;
  std::size_t row_bits = 0;
};

}  // namespace inspan::lazy
