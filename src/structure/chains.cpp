#include "structure/chains.h"

#include <algorithm>
#include <map>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr double kWidestChain = 1e4;  // Angstroms; eighth powers stay within float32.

std::vector<Chain> all_chains(const Ensemble& ensemble, std::size_t frame) {
  const Topology* atoms = ensemble.topology(frame);
  if (atoms == nullptr && ensemble.is_trajectory) {
    fail(ErrorCode::bad_input, "{}: a trajectory does not say which atoms are C-alphas",
         ensemble.name);
  }
  const std::vector<Vector3> points = ensemble.points(frame);
  std::vector<Chain> chains;
  if (atoms == nullptr) chains.push_back({"", std::string(points.size(), 'X'), points});
  std::map<std::string, std::size_t> places;
  for (std::size_t at = 0; atoms != nullptr && at < points.size(); ++at) {
    const Atom& atom = (*atoms)[at];
    if (!atom.is_alpha_carbon()) continue;
    const auto [place, is_new] = places.try_emplace(atom.chain, chains.size());
    if (is_new) chains.push_back({atom.chain, {}, {}});
    chains[place->second].sequence += atom.letter;
    chains[place->second].points.push_back(points[at]);
  }
  std::erase_if(chains, [](const Chain& chain) { return chain.points.size() < kShortestChain; });
  if (!chains.empty()) return chains;
  fail(ErrorCode::bad_input, "{}: it has no protein chain of {} or more C-alphas", ensemble.name,
       kShortestChain);
}

void check_size(const Ensemble& ensemble, const Chain& chain) {
  if (chain.points.size() > kLongestChain) {
    fail(ErrorCode::too_large, "{}: the chain {} has {} residues; the limit is {}", ensemble.name,
         quote(chain.name), chain.points.size(), kLongestChain);
  }
  for (const Vector3& point : chain.points) {
    if (length(point - chain.points[0]) <= kWidestChain) continue;
    fail(ErrorCode::too_large, "{}: the chain {} is wider than {} angstroms", ensemble.name,
         quote(chain.name), kWidestChain);
  }
}

}  // namespace

std::vector<Chain> chains_of(const Ensemble& ensemble, std::size_t frame) {
  std::vector<Chain> chains = all_chains(ensemble, frame);
  for (const Chain& chain : chains) check_size(ensemble, chain);
  return chains;
}

Chain chain_of(const Ensemble& ensemble, std::size_t frame,
               const std::optional<std::string>& name) {
  if (frame >= ensemble.frames) {
    fail(ErrorCode::invalid_argument, "{} has no model {}; it has {}", ensemble.name, frame + 1,
         ensemble.frames);
  }
  std::vector<std::string> names;
  for (Chain& chain : all_chains(ensemble, frame)) {
    if (names.size() < 60) names.push_back(quote(chain.name));
    if (name && chain.name != *name) continue;
    check_size(ensemble, chain);
    return std::move(chain);
  }
  fail(ErrorCode::invalid_argument, "{} has no protein chain {}; it has {}", ensemble.name,
       quote(name.value_or("")), join(names, ", "));
}

std::vector<Vector3> smoothed(std::span<const Vector3> points) {
  std::vector<Vector3> means(points.size());
  const std::size_t last = points.size() - 1;
  for (std::size_t at = 0; at <= last; ++at) {
    const auto pair_at = [&](std::size_t reach) {
      return points[at - std::min(at, reach)] + points[std::min(at + reach, last)];
    };
    means[at] = (points[at] + pair_at(1)) * 0.25 + pair_at(2) * 0.125;
  }
  return means;
}

}  // namespace inspan
