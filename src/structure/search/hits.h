#pragma once

#include "structure/alignment/aligner.h"
#include "structure/search/shortlist.h"

namespace inspan {

struct Hit {
  Candidate candidate;
  Alignment alignment;  ///< Of the residues that are not left out.
};

/// The candidates that suit the query best, by mean_tm.
std::vector<Hit> best_hits(const Trace& query, const IndexReader& index,
                           std::span<const Candidate> candidates, Wanted wanted, Effort effort,
                           Job& job);

/// Runs `body` for each of so many queries. Where there are enough, each has a thread to itself.
void for_each_query(std::size_t count, Job& job,
                    const std::function<void(std::size_t query, Job& own)>& body);

}  // namespace inspan
