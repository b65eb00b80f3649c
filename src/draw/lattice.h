#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "inspan/box.h"

namespace inspan {

/// Values at evenly spaced places, by rows from the top. NaN where there is none.
struct Lattice {
  [[nodiscard]] std::size_t index(std::int32_t x, std::int32_t y) const {
    return static_cast<std::size_t>(y) * static_cast<std::size_t>(size.width) +
           static_cast<std::size_t>(x);
  }
  /// NaN beyond it too.
  [[nodiscard]] double at(std::int32_t x, std::int32_t y) const {
    return x >= 0 && y >= 0 && x < size.width && y < size.height ? values[index(x, y)] : NAN;
  }
  /// Bilinear among the neighbours that have values. NaN if the nearest has none.
  [[nodiscard]] double between(Point place) const;
  /// Each value becomes the mean of those within `reach` along both axes.
  [[nodiscard]] Lattice smoothed(std::int32_t reach) const;

  Size size;
  std::vector<double> values;
};

}  // namespace inspan
