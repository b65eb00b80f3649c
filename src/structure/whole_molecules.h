#pragma once

#include <vector>

#include "structure/ensemble.h"
#include "structure/selection.h"

namespace inspan {

/// Undoes what a periodic box does to a simulation's frames. Each molecule is joined, and then
/// moved by the lattice to the image that is nearest to the largest. Frames that are whole stay as
/// they are. Given selections, only the C-alphas and the atoms that those choose are mended.
EnsemblePtr made_whole(const EnsemblePtr& ensemble,
                       const std::vector<const Selection*>& needed = {});

}  // namespace inspan
