#pragma once

#include "image/row_task.h"

namespace inspan {

/// The background, scaled by the median ratio: a camera adapts its exposure to the card.
Array exposed_alike(const Array& background, const Array& image, Job& job);

KernelSource exposure_kernel();

}  // namespace inspan
