#pragma once

#include <vector>

#include "array/plan/planner.h"

namespace inspan::lazy {

/// Makes one kernel of neighbouring maps over the same space, which saves a device launches and
/// reads.
void merge_maps(std::vector<Stage>& stages);

}  // namespace inspan::lazy
