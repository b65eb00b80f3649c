#pragma once

#include "core/job.h"
#include "structure/index/index_reader.h"

namespace inspan {

struct Candidate {
  std::size_t entry = 0;
  float score = 0;
};

/// The entries that share the most terms with the query at a steady offset along the chain, best
/// first. Rare terms weigh more, and those that a chain repeats less.
std::vector<Candidate> shortlist(const IndexReader& index, std::span<const Vector3> query,
                                 std::size_t count, Job& job);

}  // namespace inspan
