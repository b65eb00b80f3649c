#pragma once

#include "terrain/polynomial/model.h"

namespace inspan {

/// The points' z on an upright grid, within the model's mask. A cell that holds points has their
/// mean, and any other a mean of the twelve nearest of those, by the modified Shepard's method.
SourcePtr gridded(const TerrainSource& points, const Grid& grid, const Model& model, Job& job);

}  // namespace inspan
