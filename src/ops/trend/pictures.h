#pragma once

#include <vector>

#include "ops/trend/fit.h"
#include "terrain/pictures/map_sheet.h"

namespace inspan {

/// Those that the parameters ask for. Throws if one cannot be drawn, so call it before the fit.
std::vector<MapTheme> trend_themes(const TrendParameters& parameters, bool has_data,
                                   std::size_t fits);

/// Those maps for each fit. `data` is null for saved sums. RGB.
Array picture_of(const std::vector<Fit>& fits, const Observations* data,
                 const TrendParameters& parameters, Job& job);

}  // namespace inspan
