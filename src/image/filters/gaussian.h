#pragma once

#include "image/row_task.h"

namespace inspan {

constexpr double kLargestSigma = 50;

KernelSource blur_kernel();

/// An 8-bit image as OpenCV's GaussianBlur leaves it: weights in 256ths out to three sigmas,
/// and borders mirrored.
Array gaussian_blur(const Array& image8, double sigma, Job& job);

}  // namespace inspan
