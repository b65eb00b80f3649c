#pragma once

#include "ops/stitch/search.h"

namespace inspan {

/// How far the parts of an overlap lie from where one shift puts them. Detail doubles by that much.
struct Drift {
  double pixels = 0;     ///< That a third of the parts reach.
  double tolerance = 0;  ///< Pixels that pass unseen in an overlap of this size.
  /// Few parts could be found near their places: for noise, or for a drift beyond the search.
  bool is_unknown = false;
};

Drift drift_at(ImagePyramid& first, ImagePyramid& second, Shift shift, Job& job);

}  // namespace inspan
