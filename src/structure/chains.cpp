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

std::size_t count_kept(std::string_view sequence) {
  return static_cast<std::size_t>(std::ranges::count_if(sequence, is_kept));
}

std::vector<std::int32_t> Chain::kept_places() const {
  std::vector<std::int32_t> places;
  places.reserve(sequence.size());
  for (std::size_t at = 0; at < sequence.size(); ++at) {
    if (is_kept(sequence[at])) places.push_back(static_cast<std::int32_t>(at));
  }
  return places;
}

std::vector<Vector3> Chain::kept_points() const {
  if (count_kept(sequence) == points.size()) return points;
  std::vector<Vector3> kept;
  for (const std::int32_t place : kept_places())
    kept.push_back(points[static_cast<std::size_t>(place)]);
  return kept;
}

std::size_t count_chains(const Ensemble& ensemble) {
  return all_chains(ensemble, 0).size();
}

void mark_low_confidence(std::vector<Chain>& chains, const Ensemble& ensemble, double min_plddt,
                         Job& job) {
  std::map<std::string, std::vector<float>> values;
  float lowest = INFINITY;
  float highest = 0;
  const Topology none;
  for (const Atom& atom : ensemble.topology(0) != nullptr ? *ensemble.topology(0) : none) {
    if (!atom.is_alpha_carbon()) continue;
    values[atom.chain].push_back(atom.b_factor);
    lowest = std::min(lowest, atom.b_factor);
    highest = std::max(highest, atom.b_factor);
  }
  if (ensemble.is_experimental || lowest < 0 || highest == 0 || highest > 100) {
    job.warn(fmt::format("{} is experimental or has no pLDDT, and is kept whole", ensemble.name));
    return;
  }
  // ESMFold's run from 0 to 1.
  const auto least = static_cast<float>(highest <= 1 ? min_plddt / 100 : min_plddt);
  for (Chain& chain : chains) {
    const std::vector<float>& own = values.at(chain.name);
    for (std::size_t at = 0; at < own.size(); ++at) {
      if (own[at] < least) chain.sequence[at] = static_cast<char>(std::tolower(chain.sequence[at]));
    }
    if (const std::size_t kept = count_kept(chain.sequence); 2 * kept < own.size()) {
      job.warn(fmt::format("min_plddt keeps only {} of {} residues of {}", kept, own.size(),
                           ensemble.name));
    }
  }
  std::erase_if(chains,
                [](const Chain& chain) { return count_kept(chain.sequence) < kShortestChain; });
  if (!chains.empty()) return;
  fail(ErrorCode::bad_input,
       "{}: under {} residues have a pLDDT of {:g}; if those are B-factors, give no min_plddt",
       ensemble.name, kShortestChain, min_plddt);
}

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
