#pragma once

#include "core/job.h"
#include "structure/alignment/alignment.h"

namespace inspan {

/// Screening is for several times as many targets as are wanted, the most promising first.
enum class Effort : std::uint8_t { screening, quick, thorough };

struct AlignedTarget {
  std::size_t target = 0;
  Alignment alignment;
};

struct Wanted {
  std::size_t top = 1;
  double mean_tm = 0;  ///< Targets that will not reach it may be left out.
};

/// The alignments of the `top` targets that suit the query best, by mean_tm. Targets that fall
/// far behind are dropped on the way.
std::vector<AlignedTarget> align_best(const Trace& query, std::vector<Trace> targets, Wanted wanted,
                                      Effort effort, Job& job);

}  // namespace inspan
