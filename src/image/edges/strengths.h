#pragma once

#include <cstdint>
#include <vector>

#include "image/row_task.h"

namespace inspan {

/// How often each strength above 0 occurs in what find_ridges gives, or in about 2^18 pixels of it.
std::vector<std::int64_t> count_strengths(const Array& ridges, Job& job, Where where);

KernelSource strengths_kernel();

}  // namespace inspan
