#pragma once

#include <vector>

#include "schema/operation.h"

namespace inspan {

/// Between them they run every kind of kernel, on numbers that all devices must agree on exactly.
std::vector<Sample> eval_samples();

}  // namespace inspan
