#pragma once

#include "ops/rmsd/pairing.h"
#include "structure/chosen_atoms.h"
#include "structure/kinds.h"

// What says which frame or atom a value belongs to.

namespace inspan {

/// `by_pairs`: both frames of each value, not only the one that moves.
void add_frame_labels(const Pairing& pairing, bool by_pairs, RmsdResult& result);

std::vector<MeasuredAtom> atoms_of(const ChosenAtoms& chosen);

LabelledArray rotation_table(const RmsdResult& result);
LabelledArray translation_table(const RmsdResult& result);
LabelledArray rmsf_table(const RmsdResult& result);

}  // namespace inspan
