#pragma once

#include <cstddef>
#include <span>

#include "array/primitives/primitives.h"

namespace inspan::lazy {

/// One matrix, on the host. All lie by rows. False if LAPACK finds that it has no such
/// decomposition.
bool decompose_matrix(const Decomposition& work, const std::byte* matrix,
                      std::span<std::byte* const> outputs);

}  // namespace inspan::lazy
