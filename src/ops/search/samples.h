#pragma once

#include <vector>

#include "schema/sample.h"

namespace inspan {

std::vector<Sample> search_samples();

}  // namespace inspan
