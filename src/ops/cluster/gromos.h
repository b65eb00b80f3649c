#pragma once

#include "structure/rmsd/batches.h"

namespace inspan {

/// For each frame, the one that represents its cluster, by the method of Daura and others: the
/// frame with the most neighbours within the cutoff takes them all, and so on with the rest. Of
/// equals, the earliest goes first. Memory grows only with the number of frames.
std::vector<std::uint32_t> gromos_representatives(const Comparison& frames, double cutoff,
                                                  Job& job);

}  // namespace inspan
