#pragma once

#include <vector>

#include "inspan/trend.h"
#include "ops/surface/evaluator.h"
#include "terrain/pictures/map_sheet.h"

namespace inspan {

/// The maps that the parameters ask for, of that part of the ground if one is given. RGB.
Array surface_picture(const Evaluator& evaluator, const std::optional<Grid>& part,
                      const std::vector<MapMarker>& markers, const SurfaceParameters& parameters,
                      Job& job);

}  // namespace inspan
