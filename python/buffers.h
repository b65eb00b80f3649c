#pragma once

#include <optional>

#include "conversions.h"

namespace inspan {

enum class Taking : std::uint8_t {
  copy,
  borrow,
  adopt,  ///< Nobody else has it.
};

/// Takes a NumPy array's elements. Nothing if their type, byte order or alignment is not inspan's,
/// if a copy is wanted of elements with gaps between them, or if the caller `widens` their type.
std::optional<Expr> array_in_buffer(nb::handle values, Taking taking, bool widens);

}  // namespace inspan
