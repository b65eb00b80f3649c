#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/job.h"

namespace inspan::lazy {

/// In place, with SIMD, on up to `threads` of the job's threads.
void quicksort(std::span<std::int32_t> keys, std::size_t threads, Job& job);
void quicksort(std::span<std::int64_t> keys, std::size_t threads, Job& job);

/// Puts the right keys at these rising places only, on this thread.
void quickselect(std::span<std::int32_t> keys, std::span<const std::size_t> ranks, Job& job);
void quickselect(std::span<std::int64_t> keys, std::span<const std::size_t> ranks, Job& job);

}  // namespace inspan::lazy
