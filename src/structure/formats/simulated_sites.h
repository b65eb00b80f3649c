#pragma once

#include <memory>
#include <vector>

#include "structure/formats/models.h"

namespace inspan {

/// What lies between spaces and tabs.
std::vector<std::string_view> blank_separated(std::string_view line);

/// An atom of a simulation's own files, which have no chains, elements or HETATM records.
Site simulated_site(std::string_view name, std::string_view residue_name,
                    std::int32_t residue_number);

/// In capitals. Empty for a mass in daltons that tells none: hydrogens may have been given some of
/// their neighbours' mass, and a united atom has that of its hydrogens.
std::string element_by_mass(double mass);

/// Finds which residues are polymer, and elements where the file has none. Unless the file names
/// chains, several segments do; several chains without a name are 1, 2 and so on.
void complete_sites(std::vector<Site>& sites);

/// The same, as an ensemble of no frames.
std::shared_ptr<Ensemble> names_alone(std::vector<Site> sites);

}  // namespace inspan
