#include "ops/rmsd/periodic_jumps.h"

#include <fmt/core.h>

namespace inspan {
namespace {

constexpr double kSmallestBox = 10;  // Angstroms. Files without a box often state one of 1.

bool is_polymer(const Atom& atom) {
  return atom.kind == Atom::Kind::protein || atom.kind == Atom::Kind::nucleic;
}

bool follows_in_chain(const Atom& one, const Atom& next) {
  return one.is_alpha_carbon() && next.is_alpha_carbon() && one.chain == next.chain &&
         std::int64_t{next.residue_number} - one.residue_number == 1;
}

}  // namespace

PeriodicJumpDetector::PeriodicJumpDetector(const ChosenAtoms& chosen)
    : ensemble_(&chosen.ensemble()) {
  const std::size_t frame = chosen.frames().begin;
  if (chosen.frames().size() < 2 || ensemble_->box_edge(frame) < kSmallestBox) return;
  const Topology* atoms = ensemble_->topology(frame);
  const AtomIndices& indices = chosen.in(frame);
  const std::vector<Vector3> points = ensemble_->points(frame, &indices);
  for (std::size_t at = 1; at < points.size(); ++at) {
    Link link{at, length(points[at] - points[at - 1])};
    if (atoms != nullptr) {
      const Atom& one = (*atoms)[indices[at - 1]];
      const Atom& next = (*atoms)[indices[at]];
      if (one.residue != next.residue && !(is_polymer(one) && is_polymer(next))) continue;
      if (follows_in_chain(one, next)) link.distance = 0;
    }
    links_.push_back(link);
  }
}

void PeriodicJumpDetector::look_at(const Frames& frames, std::size_t first, Range own, Job& job) {
  if (links_.empty()) return;
  seen_ += own.size();
  job.parallel_for(own.size(), ceil_div(16384, frames.atoms()), [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) {
      const double reach = std::max(ensemble_->box_edge(own.begin + at), kSmallestBox) / 2;
      const auto jumps = [&](const Link& link) {
        const Vector3 step =
            frames.offset(first + at, link.atom) - frames.offset(first + at, link.atom - 1);
        return std::abs(length(step) - link.distance) > reach;
      };
      if (std::ranges::any_of(links_, jumps)) ++std::atomic_ref(broken_);
    }
  });
}

void PeriodicJumpDetector::warn_if_broken(Job& job) const {
  if (broken_ == 0) return;
  job.warn(fmt::format(
      "in {} of {} frames, {} looks broken over the periodic boundary, so its RMSD is too large; "
      "make the molecules whole first",
      broken_, seen_, ensemble_->name));
}

}  // namespace inspan
