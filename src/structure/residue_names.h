#pragma once

#include <string>

namespace inspan {

/// The PDB's name for a residue that a simulation program calls so: HIS for HISB, HSD or NHIE.
std::string usual_residue_name(const std::string& name);
/// The same for an atom of such a residue.
std::string usual_atom_name(const std::string& usual_residue, const std::string& name);

}  // namespace inspan
