#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ops/trend/sums.h"

namespace inspan {

/// The CRS and the units that any of the parts state. Throws if two state different ones.
std::pair<std::string, Units> common_coordinates(const std::vector<Sums>& parts);

/// Turns the parts' longitudes by 360 degrees, where that brings them all within a half of the
/// globe.
void join_across_seam(std::vector<Sums>& parts);

}  // namespace inspan
