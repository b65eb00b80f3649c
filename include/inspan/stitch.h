#pragma once

#include <optional>
#include <vector>

#include "inspan/array.h"
#include "inspan/run.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct StitchParameters {
  double min_overlap = 0.1;
  double min_confidence = 0.15;
  bool exposure = true;
  bool exhaustive = false;
  bool picture = false;  ///< Asks for the output of that name.
  std::optional<double> max_drift{};
};

struct StitchResult : Result {
  Array positions;        ///< int32, a row of x, y for each image, in the first one's coordinates.
  Array confidences;      ///< float64: of each image's join with the one before; 1 for the first.
  Array shift;            ///< int32: the second row of `positions`.
  double confidence = 0;  ///< Of the weakest join.
  Array picture;          ///< The images, blended into one.
};

/// Finds where the second image lies on the first. The result is the same on every device, split
/// and thread count. Throws bad_input if they do not match.
INSPAN_API StitchResult stitch(const Array& left, const Array& right,
                               const StitchParameters& parameters = {},
                               const RunOptions& options = {});

/// The same for two or more, each of which overlaps the one before it.
INSPAN_API StitchResult stitch(const std::vector<Array>& images,
                               const StitchParameters& parameters = {},
                               const RunOptions& options = {});

}  // namespace inspan
