#pragma once

#include <cstddef>

#include "array/primitives/primitives.h"

namespace inspan::lazy {

/// Transforms `columns` neighbouring lines in each of `slices` places of the outer axis, on this
/// thread. The pointers are to the first of those.
void transform_lines(const Fft& fft, const std::byte* input, std::byte* output, std::size_t slices,
                     std::size_t columns);

}  // namespace inspan::lazy
