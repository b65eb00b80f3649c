#pragma once

#include <vector>

#include "schema/sample.h"

namespace inspan {

std::vector<Sample> plates_samples();

}  // namespace inspan
