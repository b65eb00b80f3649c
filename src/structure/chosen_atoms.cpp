#include "structure/chosen_atoms.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "structure/correspondence.h"

namespace inspan {

ChosenAtoms::ChosenAtoms(const Ensemble& ensemble, const Selection& selection, Range frames)
    : ensemble_(&ensemble), frames_(frames), selection_(selection.text()) {
  for (std::size_t frame = frames.begin; frame < frames.end; ++frame) {
    const Topology* atoms = ensemble.topology(frame);
    if (!by_topology_.contains(atoms)) by_topology_[atoms] = selection.in(ensemble, frame);
    if (atoms == nullptr) break;
  }
}

void ChosenAtoms::require_count_of(const ChosenAtoms& first) const {
  for (const auto& [atoms, indices] : by_topology_) {
    if (indices.size() == first.count()) continue;
    fail(ErrorCode::bad_input,
         "{} is {} atoms in {} and {} in {}; select the same atoms, or use align, which finds the "
         "residues that correspond",
         quote(selection_), first.count(), first.ensemble_->name, indices.size(),
         this == &first ? "another of its models" : ensemble_->name);
  }
}

void ChosenAtoms::pair_up(std::span<ChosenAtoms> sides, Matching matching, Job& job) {
  const ChosenAtoms& first = sides[0];
  if (matching == Matching::order || std::ranges::any_of(sides, [](const ChosenAtoms& side) {
        return side.by_topology_.contains(nullptr);
      })) {
    for (const ChosenAtoms& side : sides) side.require_count_of(first);
    return;
  }
  const Topology& model = *first.ensemble_->topology(first.frames_.begin);
  const AtomIndices wanted = first.in(first.frames_.begin);
  std::vector<bool> is_shared(wanted.size(), true);
  std::size_t most = 0;
  for (ChosenAtoms& side : sides) {
    for (auto& [atoms, indices] : side.by_topology_) {
      most = std::max(most, indices.size());
      if (atoms == &model && indices == wanted) continue;
      job.checkpoint();
      const AtomIndices partners = corresponding_atoms(model, *atoms);
      const AtomIndices selected = std::exchange(indices, AtomIndices(wanted.size()));
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        indices[at] = partners[wanted[at]];
        if (!std::ranges::binary_search(selected, indices[at])) is_shared[at] = false;
      }
    }
  }
  const auto shared = static_cast<std::size_t>(std::ranges::count(is_shared, true));
  const std::string whose =
      sides.size() == 1 ? "the models of " + first.ensemble_->name
                        : fmt::format("{} and {}", first.ensemble_->name, sides[1].ensemble_->name);
  if (shared < std::min<std::size_t>(3, most)) {
    fail(ErrorCode::bad_input,
         "{} have {} atoms of {} in common, by their residues and names. Use align for different "
         "proteins, or set match to order to pair the atoms as they come",
         whose, shared, quote(first.selection_));
  }
  if (shared < most)
    job.warn(fmt::format("{} have {} of up to {} atoms of {} in common; the rest are left out",
                         whose, shared, most, quote(first.selection_)));
  for (ChosenAtoms& side : sides) {
    for (auto& [atoms, indices] : side.by_topology_) {
      for (std::size_t at = 0; at < indices.size(); ++at)
        indices[at] = is_shared[at] ? indices[at] : kNoPartner;
      std::erase(indices, kNoPartner);
    }
  }
}

}  // namespace inspan
