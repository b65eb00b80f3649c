#pragma once

#include <cstdint>

#include "core/job.h"
#include "inspan/array.h"

namespace inspan {

constexpr int kMaxGradient = 2040;  ///< Of |dx| + |dy| from 3 x 3 Sobel filters.

/// The first half of Canny's detector, on a grey image: a 5 x 5 binomial blur, Sobel gradients
/// (both repeat the border pixels), and suppression of all but the ridges. Writes each ridge
/// pixel's |dx| + |dy|, and 0 elsewhere.
void find_ridges(const Array& grey, std::int16_t* ridges, Job& job);

}  // namespace inspan
