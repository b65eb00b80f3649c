#pragma once

#include <cstddef>

#include "image/row_task.h"
#include "inspan/box.h"

namespace inspan {

KernelSource shrink_kernel();

/// The rounded means of an 8-bit image's squares of this side, which is at most 256 and its own
/// sides. Rows and columns that are left over are dropped.
Array downscaled(const Array& image8, std::size_t side, Job& job);

/// Where a point of the result lies in the image.
inline Point before_downscaling(Point point, std::size_t side) {
  const auto scale = static_cast<double>(side);
  return {(point.x + 0.5) * scale - 0.5, (point.y + 0.5) * scale - 0.5};
}

}  // namespace inspan
