#pragma once

#include "core/job.h"
#include "inspan/cluster.h"

namespace inspan {

ClusterResult cluster_frames(const std::vector<Structure>& structures,
                             const ClusterParameters& parameters, Job& job);
ClusterResult cluster_chains(const IndexReader& index, const ClusterParameters& parameters,
                             Job& job);

}  // namespace inspan
