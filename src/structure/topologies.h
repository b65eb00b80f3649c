#pragma once

#include <optional>
#include <string>

#include "structure/ensemble.h"

namespace inspan {

/// With the names of the atoms in the first frame of `named`: all of them, those that `subset`
/// selects, or else the usual part that has as many as the ensemble, such as the protein. Throws if
/// there is none.
EnsemblePtr with_topology(const EnsemblePtr& ensemble, const EnsemblePtr& named,
                          const std::optional<std::string>& subset);

/// The same without a subset, but null if there is none.
EnsemblePtr with_topology_if_it_fits(const EnsemblePtr& ensemble, const EnsemblePtr& named);

/// For an ensemble that got its names from `named`. Force fields list the same atoms in different
/// orders, which shows in the bonds of the first frame. Throws if they prove that, and warns if
/// they leave it open.
void check_order_of_atoms(const Ensemble& ensemble, const Ensemble& named, Job& job);

}  // namespace inspan
