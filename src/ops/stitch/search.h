#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "inspan/stitch.h"
#include "ops/stitch/differences.h"

namespace inspan {

/// A grey image, halved again and again as that is asked for.
class ImagePyramid {
 public:
  explicit ImagePyramid(const Array& grey) : levels_{{grey, {}}} {}

  const Array& grey(std::size_t level, Job& job);
  /// What stands out from its surroundings, about 128: much the same at any exposure.
  const Array& detail(std::size_t level, Job& job);

 private:
  struct Level {
    Array grey;
    std::optional<Array> detail;
  };
  std::deque<Level> levels_;
};

struct Join {
  Shift shift;
  double confidence = 0;
  std::optional<Shift> rival{};  ///< Another that fits nearly as well.
};

/// Nothing if no shift gives the least overlap.
std::optional<Join> find_join(ImagePyramid& first, ImagePyramid& second,
                              const StitchParameters& parameters, Job& job);

}  // namespace inspan
