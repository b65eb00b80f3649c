#include "ops/cluster/chain_clusters.h"

#include <algorithm>
#include <numeric>

#include "structure/search/hits.h"

namespace inspan {
namespace {

/// The most that are searched at once, among the entries that were free before them. Batches do
/// not depend on the threads, so neither does the result.
constexpr std::size_t kChainsAtOnce = 32;
constexpr std::size_t kCandidatesInRound = 128;

/// Goes down the prefilter's ranking for as long as a round finds any.
std::vector<Hit> relatives_of(std::size_t entry, const Prefilter& prefilter,
                              const std::vector<bool>& is_free, double min_tm, Job& job) {
  const std::vector<Vector3> points = prefilter.index().chain(entry).kept_points();
  std::vector<Candidate> candidates = prefilter.scores(points, job);
  std::erase_if(candidates, [&](const Candidate& one) {
    // A much shorter chain cannot reach the score by this one's length.
    return one.entry == entry || !is_free[one.entry] ||
           prefilter.lengths()[one.entry] < min_tm * static_cast<double>(points.size());
  });
  candidates = shortlist(std::move(candidates), SIZE_MAX);
  const Trace trace(points);
  std::vector<Hit> relatives;
  for (std::span<const Candidate> rest = candidates; !rest.empty();) {
    const std::span<const Candidate> round = rest.first(std::min(rest.size(), kCandidatesInRound));
    const std::size_t before = relatives.size();
    for (Hit& hit :
         best_hits(trace, prefilter.index(), round, {round.size(), min_tm}, Effort::quick, job)) {
      if (std::min(hit.alignment.tm_query, hit.alignment.tm_target) >= min_tm)
        relatives.push_back(std::move(hit));
    }
    if (relatives.size() == before) break;
    rest = rest.subspan(round.size());
  }
  return relatives;
}

}  // namespace

std::vector<ChainLink> greedy_chain_clusters(const IndexReader& index, double min_tm, Job& job) {
  const Prefilter prefilter(index, index.entries(), job);
  std::vector<std::uint32_t> order(index.entries());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::uint32_t entry) { return prefilter.lengths()[entry]; });
  std::vector<ChainLink> links(order.size());
  std::vector<bool> is_free(order.size(), true);
  const auto assign = [&](std::size_t entry, const ChainLink& link) {
    links[entry] = link;
    is_free[entry] = false;
    job.advance(1);
  };
  job.begin_stage("cluster", order.size());
  // Chains that turn out to be members were searched in vain, so a batch shrinks where many do.
  std::size_t at_once = 1;
  for (auto next = order.begin(); next != order.end();) {
    std::vector<std::uint32_t> batch;
    for (; next != order.end() && batch.size() < at_once; ++next) {
      if (is_free[*next]) batch.push_back(*next);
    }
    std::vector<std::vector<Hit>> relatives(batch.size());
    for_each_query(batch.size(), job, [&](std::size_t at, Job& own) {
      relatives[at] = relatives_of(batch[at], prefilter, is_free, min_tm, own);
    });
    std::size_t founded = 0;
    for (std::size_t at = 0; at < batch.size(); ++at) {
      if (!is_free[batch[at]]) continue;
      ++founded;
      assign(batch[at], {batch[at]});
      for (const auto& [candidate, alignment] : relatives[at]) {
        if (is_free[candidate.entry])
          assign(candidate.entry, {batch[at], alignment.tm_target, alignment.tm_query});
      }
    }
    at_once = std::clamp<std::size_t>(founded + 1, 1, kChainsAtOnce);
  }
  return links;
}

}  // namespace inspan
