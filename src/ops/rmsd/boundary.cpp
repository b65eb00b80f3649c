#include "ops/rmsd/boundary.h"

#include <fmt/core.h>

namespace inspan {
namespace {

constexpr double kSmallestBox = 10;  // Angstroms. Files without a box often state one of 1.

/// A chosen atom and the one before it.
struct Link {
  std::size_t atom = 0;
  double distance =
      0;  ///< In the first frame; 0 for neighbours in a chain, which are always close.
};

std::vector<Link> links_of(const ChosenAtoms& part, const Frames& frames, std::size_t first) {
  const Topology* atoms = part.ensemble().topology(part.frames().begin);
  const AtomIndices& chosen = part.in(part.frames().begin);
  std::vector<Link> links;
  for (std::size_t at = 1; at < chosen.size(); ++at) {
    Link link{at, length(frames.offset(first, at) - frames.offset(first, at - 1))};
    if (atoms != nullptr) {
      const Atom& one = (*atoms)[chosen[at - 1]];
      const Atom& other = (*atoms)[chosen[at]];
      const auto is_polymer = [](const Atom& atom) {
        return atom.kind == Atom::Kind::protein || atom.kind == Atom::Kind::nucleic;
      };
      if (one.residue != other.residue && !(is_polymer(one) && is_polymer(other))) continue;
      const bool is_next = std::int64_t{other.residue_number} - one.residue_number == 1;
      if (one.chain == other.chain && one.is_alpha_carbon() && other.is_alpha_carbon() && is_next) {
        link.distance = 0;
      }
    }
    links.push_back(link);
  }
  return links;
}

}  // namespace

void warn_if_broken(const ChosenAtoms& part, const Frames& frames, std::size_t first, Job& job) {
  const Ensemble& ensemble = part.ensemble();
  if (part.frames().size() < 2 || ensemble.box_edge(part.frames().begin) < kSmallestBox) return;
  const std::vector<Link> links = links_of(part, frames, first);
  std::atomic<std::size_t> broken{0};
  job.parallel_for(part.frames().size(), ceil_div(65536, frames.atoms()), [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) {
      const double reach = std::max(ensemble.box_edge(part.frames().begin + at), kSmallestBox) / 2;
      const auto jumps = [&](const Link& link) {
        const Vector3 step =
            frames.offset(first + at, link.atom) - frames.offset(first + at, link.atom - 1);
        return std::abs(length(step) - link.distance) > reach;
      };
      if (std::ranges::any_of(links, jumps)) ++broken;
    }
  });
  if (broken == 0) return;
  job.warn(fmt::format(
      "in {} of {} frames, {} looks broken over the periodic boundary, so its RMSD is too large; "
      "make the molecules whole first",
      broken.load(), part.frames().size(), ensemble.name));
}

}  // namespace inspan
