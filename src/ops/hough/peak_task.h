#pragma once

#include <optional>

#include "ops/hough/threshold.h"
#include "schedule/tasks/task.h"

namespace inspan {

KernelSource peaks_kernel();

/// Finds the peaks where the votes lie, so that only those come to the host.
StrongPeaks strong_peaks_in(const StoragePtr& votes, const HoughSpace& space,
                            std::optional<std::int64_t> threshold, Job& job);

}  // namespace inspan
