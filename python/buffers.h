#pragma once

#include <optional>

#include "conversions.h"

namespace inspan {

/// Copies or borrows a NumPy array's elements. Nothing if their type, byte order or alignment is
/// not inspan's, or if a copy is wanted of elements that are not in row-major order.
std::optional<Expr> array_in_buffer(nb::handle values, bool copies);

}  // namespace inspan
