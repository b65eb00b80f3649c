#pragma once

#include <cstdint>

#include "image/row_task.h"

namespace inspan {

/// hysteresis() as a task, on what find_ridges gives. A device takes it whole, and keeps the
/// result.
Array trace_edges(const Array& ridges, std::int16_t low, std::int16_t high, Job& job, Where where);

KernelSource hysteresis_kernel();

}  // namespace inspan
