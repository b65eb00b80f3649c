#pragma once

#include <vector>

#include "schema/sample.h"

namespace inspan {

std::vector<Sample> detect_samples();

}  // namespace inspan
