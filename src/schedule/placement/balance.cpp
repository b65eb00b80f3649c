#include "schedule/placement/balance.h"

#include <algorithm>
#include <limits>

namespace inspan {
namespace {

constexpr double kMinSaving = 0.03;
/// Starting and joining a thread, and the further launches of chunks that shrink towards the end.
constexpr double kSharingSeconds = 200e-6;

/// Has the team finish together. Infinite if one of them would be too late to help.
Balance share_among(double items, const std::vector<Cost>& workers,
                    const std::vector<std::size_t>& team) {
  double speed = 0;
  double lost_items = 0;
  // In a team, a worker is on average half a chunk out of step at the end.
  const auto delay = [&](const Cost& cost) {
    return cost.fixed + (team.size() > 1 ? cost.chunk / 2 : 0);
  };
  for (const std::size_t member : team) {
    speed += 1 / workers[member].per_item;
    lost_items += delay(workers[member]) / workers[member].per_item;
  }
  Balance result{std::vector<double>(workers.size()), (items + lost_items) / speed};
  for (const std::size_t member : team) {
    const Cost& cost = workers[member];
    if (team.size() > 1 && cost.fixed + cost.chunk >= result.seconds) {
      return {{}, std::numeric_limits<double>::infinity()};
    }
    result.shares[member] = (result.seconds - delay(cost)) / cost.per_item / items;
  }
  if (team.size() > 1) result.seconds += kSharingSeconds;
  return result;
}

}  // namespace

Balance balance(std::size_t items, const std::vector<Cost>& workers) {
  std::vector<std::size_t> team;
  Balance best{{}, std::numeric_limits<double>::infinity()};
  while (true) {
    Balance next = {{}, best.seconds * (1 - kMinSaving)};
    std::size_t recruit = workers.size();
    for (std::size_t worker = 0; worker < workers.size(); ++worker) {
      if (std::ranges::find(team, worker) != team.end()) continue;
      team.push_back(worker);
      Balance tried = share_among(static_cast<double>(items), workers, team);
      team.pop_back();
      if (tried.seconds < next.seconds) {
        next = std::move(tried);
        recruit = worker;
      }
    }
    if (recruit == workers.size()) return best;
    team.push_back(recruit);
    best = std::move(next);
  }
}

}  // namespace inspan
