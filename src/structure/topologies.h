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

}  // namespace inspan
