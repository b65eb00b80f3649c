#pragma once

#include <cstdint>

#include "structure/ensemble.h"

namespace inspan {

constexpr std::uint32_t kNoPartner = UINT32_MAX;

/// For each atom of `from`, the same atom of `to`, or kNoPartner. Chains are told by their names,
/// or else their sequences. Their residues are told by their numbers if the sequences bear that
/// out, and else by aligning those. Atoms are told by their names.
AtomIndices corresponding_atoms(const Topology& from, const Topology& to);

}  // namespace inspan
