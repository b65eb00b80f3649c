#pragma once

#include <optional>

#include "terrain/polynomial/model.h"

namespace inspan {

/// The data less the model. Points keep their attributes and gain observed, trend and residual; as
/// a grid, they have cells of that size.
SourcePtr residual_of(const Model& model, const SourcePtr& data, std::optional<double> cell);

/// A grid's values on another, upright one: means where its cells are finer, else interpolated.
Array resampled(const TerrainSource& source, const Grid& onto, Job& job);

}  // namespace inspan
