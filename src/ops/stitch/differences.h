#pragma once

#include <cstdint>
#include <span>

#include "core/boxes.h"
#include "image/row_task.h"

namespace inspan {

/// Of the second image's top left corner, in the first one's pixels.
struct Shift {
  std::int32_t x = 0;
  std::int32_t y = 0;

  bool operator==(const Shift&) const = default;
};

/// Where an image lies at a shift.
inline Box placed(const Array& image, Shift shift) {
  const Box box = bounds_of(image);
  return {shift.x, shift.y, box.width, box.height};
}

KernelSource differences_kernel();

/// An int64 row for each shift of two grey images: the sums over their overlap of |a - b|, and of
/// |a - (256 - b) mod 256|, which is the difference from the second image's negative.
Array sum_differences(const Array& first, const Array& second, std::span<const Shift> shifts,
                      Job& job);

}  // namespace inspan
