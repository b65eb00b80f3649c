#pragma once

#include <cstdint>
#include <string>

#include "core/job.h"
#include "inspan/hough.h"

namespace inspan {

/// A uint8 image whose pixels vote unless they equal `background`.
struct EdgeImage {
  Array pixels;
  std::uint8_t background = 0;
  bool is_from_canny = false;

  /// 255 on the edges, else 0.
  [[nodiscard]] Array as_mask() const;
};

/// Applies the `edges` parameter.
EdgeImage find_edges(const Array& image, const HoughParameters& parameters, Job& job);

}  // namespace inspan
