#pragma once

#include <string_view>

#include "array/primitives/primitives.h"

namespace inspan::lazy {

std::string_view decomposition_source();

/// The most that decompose_on_device asks for, with a guess for the library's workspace.
std::size_t decomposition_scratch_bytes(const Decomposition& work);

/// The piece's matrices of float64, through the library of the device's maker. Gives the place of
/// the first that has no such decomposition. Throws `device_failure` without a library.
std::optional<std::size_t> decompose_on_device(const Decomposition& work, DevicePiece& piece);

}  // namespace inspan::lazy
