#pragma once

#include <cstddef>
#include <string>

#include "array/primitives/primitives.h"

// A transform on a device, whose piece's items are places on the outer axis: with its maker's
// library, or else fft.cl.

namespace inspan::lazy {

std::string transform_source(DType dtype);
std::size_t transform_scratch_bytes(const Fft& fft, std::size_t rows);
void launch_transform(const Fft& fft, DevicePiece& piece);

}  // namespace inspan::lazy
