#pragma once

#include <optional>

#include "ops/stitch/search.h"

namespace inspan {

/// What would lay the second image on the first, beside a shift.
struct Turn {
  double degrees = 0;  ///< Clockwise.
  double scale = 1;
  double drift = 0;  ///< Pixels by which a typical corner is off under the best shift alone.
  bool has_parallax = false;  ///< The turn and the scale would leave much of that.
};

/// By the corners that both show. Nothing if too few of them agree.
std::optional<Turn> find_turn(ImagePyramid& first, ImagePyramid& second, Job& job);

}  // namespace inspan
