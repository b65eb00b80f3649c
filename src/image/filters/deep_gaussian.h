#pragma once

#include "core/job.h"
#include "inspan/array.h"

namespace inspan {

/// A grey or RGB image of any type, in that type: weights in float64 out to four sigmas, as
/// OpenCV's GaussianBlur has for such types, and borders mirrored. It runs on the CPU.
Array deep_gaussian_blur(const Array& image, double sigma, Job& job);

}  // namespace inspan
