#pragma once

#include <deque>

#include "image/cascade/detector.h"
#include "inspan/plates.h"

namespace inspan {

/// Where a cascade suspects plates. Any thread may call it.
class CascadePlaces {
 public:
  /// Throws if the cascade cannot be loaded.
  explicit CascadePlaces(const PlatesParameters& parameters);

  /// The likeliest first. `rest` is the job for all but the cascade itself.
  std::vector<Box> find(const Array& grey, Job& job, Job& rest, std::optional<std::size_t> turn);

 private:
  std::optional<Box> roi_;
  Cascade cascade_;
  std::deque<CascadeDetector> detectors_;  // One for each view, as each keeps its pyramid.
};

}  // namespace inspan
