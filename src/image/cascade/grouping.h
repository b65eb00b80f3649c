#pragma once

#include <cstdint>
#include <vector>

#include "core/job.h"
#include "inspan/tracks.h"

namespace inspan {

/// OpenCV's groupRectangles: the mean of each cluster of more than `neighbors` windows, unless it
/// lies inside a stronger one. With 0, the windows themselves.
std::vector<Detection> group_windows(std::vector<Detection> windows, std::int64_t neighbors,
                                     Job& job);

}  // namespace inspan
