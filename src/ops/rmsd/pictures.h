#pragma once

#include <optional>

#include "ops/rmsd/pairing.h"

namespace inspan {

/// A plot of one value or a series, or a heat map of a matrix.
Array draw_rmsd(const RmsdResult& result, const Pairing& pairing, std::optional<Size> size);

}  // namespace inspan
