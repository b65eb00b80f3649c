#pragma once

#include "ops/rmsd/frames.h"

namespace inspan {

/// Warns if neighbouring atoms jump apart by half of the periodic box. The part's frames are those
/// from `first` on.
void warn_if_broken(const ChosenAtoms& part, const Frames& frames, std::size_t first, Job& job);

}  // namespace inspan
