#pragma once

#include <memory>
#include <vector>

#include "inspan/trend.h"
#include "ops/trend/sums.h"

// How crs and boundary bear on a fit.

namespace inspan {

using BoundaryPtr = std::shared_ptr<const Boundary>;

/// Gives saved sums their CRS, and gives the boundary or null. Throws if they reach beyond it.
BoundaryPtr place_sums(Sums& sums, const TrendParameters& parameters, Job& job);

/// Points seldom reach the edge of their field, so its maps fill the boundary. This warns if much
/// of it lies beyond their outline.
void check_filling(const Model& model, const Boundary& boundary, Job& job);

}  // namespace inspan
