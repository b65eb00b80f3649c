#pragma once

#include "core/job.h"
#include "structure/alignment/alignment.h"

namespace inspan {

enum class Effort : std::uint8_t { quick, thorough };

struct AlignedTarget {
  std::size_t target = 0;
  Alignment alignment;
};

/// The alignments of the `top` targets that suit the query best, by mean_tm. Targets that fall
/// far behind are dropped on the way.
std::vector<AlignedTarget> align_best(const Trace& query, std::vector<Trace> targets,
                                      std::size_t top, Effort effort, Job& job);

}  // namespace inspan
