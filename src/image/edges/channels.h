#pragma once

#include "image/row_task.h"

namespace inspan {

/// As find_ridges, of an RGB image: the strongest ridge in any channel.
Array find_colour_ridges(const Array& rgb, Job& job);

KernelSource channels_kernel();

}  // namespace inspan
