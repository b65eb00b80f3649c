#pragma once

#include <cstddef>
#include <vector>

#include "schema/operation.h"

namespace inspan {

/// A float64 grid of heights from 0 to 4; with holes, it is float32.
Array synthetic_hills(std::size_t rows, std::size_t columns, bool has_holes);

std::vector<Sample> trend_samples();

}  // namespace inspan
