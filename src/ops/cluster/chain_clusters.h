#pragma once

#include "core/job.h"
#include "structure/index/index_reader.h"

namespace inspan {

struct ChainLink {
  std::uint32_t representative = 0;
  double tm_member = 1;
  double tm_representative = 1;
};

/// For each entry. The longest chain that is in no cluster yet takes all others that reach `min_tm`
/// with it by both lengths, and so on.
std::vector<ChainLink> greedy_chain_clusters(const IndexReader& index, double min_tm, Job& job);

}  // namespace inspan
