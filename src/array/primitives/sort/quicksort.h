#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/job.h"

namespace inspan::lazy {

/// In place, with SIMD, on up to `threads` of the job's threads.
void quicksort(std::span<std::int32_t> keys, std::size_t threads, Job& job);
void quicksort(std::span<std::int64_t> keys, std::size_t threads, Job& job);

}  // namespace inspan::lazy
