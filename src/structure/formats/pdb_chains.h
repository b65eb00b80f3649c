#pragma once

#include <vector>

#include "structure/formats/models.h"

namespace inspan {

/// Settles what PDB's columns leave open for a model's atoms: whether column 21 belongs to the
/// residue's name or the chain's, and where one letter stands for several chains.
void name_chains(std::vector<Site>& sites);

}  // namespace inspan
