#pragma once

#include <cstdint>

#include "image/row_task.h"

namespace inspan {

constexpr int kMaxGradient = 2040;  ///< Of |dx| + |dy| from 3 x 3 Sobel filters.

/// The first half of Canny's detector, on a grey image: a 5 x 5 binomial blur, Sobel gradients
/// (both repeat the border pixels), and suppression of all but the ridges. Gives each ridge
/// pixel's |dx| + |dy|, and 0 elsewhere, as the bytes of int16 values.
Array find_ridges(const Array& grey, Job& job, Where where);

KernelSource ridges_kernel();

}  // namespace inspan
