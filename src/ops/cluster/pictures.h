#pragma once

#include "inspan/cluster.h"
#include "structure/ensemble.h"

namespace inspan {

/// Which of the largest clusters each frame is in.
Array draw_timeline(const ClusterResult& result, const Ensemble& frames, std::optional<Size> size);
/// A bar for each of the largest clusters.
Array draw_sizes(const ClusterResult& result, std::optional<Size> size);

}  // namespace inspan
