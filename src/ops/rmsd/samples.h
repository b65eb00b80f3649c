#pragma once

#include "schema/operation.h"

namespace inspan {

std::vector<Sample> rmsd_samples();

}  // namespace inspan
