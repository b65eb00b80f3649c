#pragma once

#include <cstddef>

#include "inspan/box.h"
#include "ops/image/row_task.h"

namespace inspan {

KernelSource shrink_kernel();

/// The rounded means of an 8-bit image's squares of this side, which is at most 256 and its own
/// sides. Rows and columns that are left over are dropped.
Array shrunk(const Array& image8, std::size_t side, Job& job);

/// Where a point of the result lies in the image.
inline Point before_shrinking(Point point, std::size_t side) {
  const auto scale = static_cast<double>(side);
  return {(point.x + 0.5) * scale - 0.5, (point.y + 0.5) * scale - 0.5};
}

}  // namespace inspan
