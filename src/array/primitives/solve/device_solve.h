#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "array/primitives/primitives.h"

// Systems on a device, whose piece's items they are: with its maker's library, or else solve.cl.

namespace inspan::lazy {

std::string_view solve_source();
std::size_t solve_scratch_bytes(const Solve& solve, std::size_t systems);

/// Waits for the device, and gives the first system that is singular, if one is. Those that are not
/// `is_large` get one launch, and at most a group each.
std::optional<std::size_t> solve_on_device(const Solve& solve, bool is_large, DevicePiece& piece);

}  // namespace inspan::lazy
