#pragma once

#include "inspan/search.h"
#include "schema/operation.h"

namespace inspan {

/// Disturbed copies of one chain, and every fifth a chain of its own.
Structure synthetic_ensemble(std::size_t frames, std::size_t atoms);

std::vector<Sample> rmsd_samples();

}  // namespace inspan
