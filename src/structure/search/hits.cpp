#include "structure/search/hits.h"

#include <algorithm>

namespace inspan {

std::vector<Hit> best_hits(const Trace& query, const IndexReader& index,
                           std::span<const Candidate> candidates, Wanted wanted, Effort effort,
                           Job& job) {
  const std::size_t at_once = effort == Effort::thorough ? 256 : 8192;  // Bounds the memory.
  std::vector<Hit> hits;
  for (std::size_t first = 0; first < candidates.size(); first += at_once) {
    std::vector<Trace> targets(std::min(at_once, candidates.size() - first));
    job.parallel_for(targets.size(), 32, [&](Range range) {
      const ProfileScope scope(job.profiler(), "load chains");
      for (std::size_t at = range.begin; at < range.end; ++at)
        targets[at] = Trace(index.chain(candidates[first + at].entry).kept_points());
    });
    for (auto& [target, alignment] : align_best(query, std::move(targets), wanted, effort, job))
      hits.push_back({candidates[first + target], std::move(alignment)});
    std::ranges::stable_sort(hits, std::greater(),
                             [](const Hit& hit) { return hit.alignment.mean_tm(); });
    hits.resize(std::min(hits.size(), wanted.top));
  }
  return hits;
}

void for_each_query(std::size_t count, Job& job,
                    const std::function<void(std::size_t query, Job& own)>& body) {
  const bool are_enough = count >= 2 * static_cast<std::size_t>(job.threads());
  job.parallel_for(count, are_enough ? 1 : std::max<std::size_t>(count, 1), [&](Range queries) {
    for (std::size_t query = queries.begin; query < queries.end; ++query) {
      Job own(Job::PartOf{job, are_enough ? 1 : job.threads()});
      body(query, own);
    }
  });
}

}  // namespace inspan
