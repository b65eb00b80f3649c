#pragma once

#include "ops/operation.h"

namespace inspan {

/// Disturbed copies of one chain, and every fifth a chain of its own.
Structure made_up_ensemble(std::size_t frames, std::size_t atoms);

std::vector<Sample> rmsd_samples();

}  // namespace inspan
