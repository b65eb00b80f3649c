#pragma once

#include <optional>

#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

/// A plot of one value or a series, or a heat map of a matrix. `across` names a series's axis.
Array draw_rmsd(const Array& rmsd, const char* across, std::optional<Size> size = {});

}  // namespace inspan
