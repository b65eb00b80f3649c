#include "ops/card/quad_scorer.h"

#include <algorithm>
#include <optional>

namespace inspan {

void QuadScorer::score(const std::vector<Quad>& quads, bool are_rough) {
  const ProfileScope scope(job_.profiler(), "judge");
  std::vector<std::optional<CardOutline>> heard(quads.size());
  job_.parallel_for(quads.size(), 2, [&](Range some) {
    for (std::size_t at = some.begin; at < some.end; ++at) {
      if (!shape_.fits(quads[at])) continue;
      const Quad quad =
          snapped(are_rough ? snapped(quads[at], sampler_, 1.7) : quads[at], sampler_, 1);
      if (shape_.fits(quad)) heard[at] = judged(quad, sampler_);
    }
  });
  for (const std::optional<CardOutline>& one : heard) {
    if (one) outlines.push_back(*one);
  }
}

std::vector<Quad> QuadScorer::resized_best() {
  constexpr std::size_t kBest = 6;
  const ProfileScope scope(job_.profiler(), "resize");
  std::ranges::stable_sort(outlines, std::greater(), &CardOutline::log_odds);
  std::vector<Quad> best;
  std::vector<Quad> quads;
  for (const CardOutline& one : outlines) {
    const auto is_same = [&](const Quad& other) {
      return std::ranges::all_of(one.quad, [&](Point corner) {
        return std::ranges::any_of(other,
                                   [&](Point theirs) { return length_of(corner - theirs) < 3; });
      });
    };
    if (best.size() == kBest || std::ranges::any_of(best, is_same)) continue;
    best.push_back(one.quad);
    std::ranges::copy(resized(one.quad, sampler_), std::back_inserter(quads));
  }
  return quads;
}

}  // namespace inspan
