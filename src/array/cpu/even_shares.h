#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>

#include "core/job.h"
#include "core/numbers.h"

namespace inspan::lazy {

/// Gives each thread one range, but starts no more threads than there are grains. A kernel and the
/// assignment of its result are cut alike, so rows stay in their core's cache.
inline void in_even_shares(Job& job, std::size_t count, std::size_t grain,
                           const std::function<void(Range)>& body) {
  const auto threads = std::min(ceil_div(count, grain), static_cast<std::size_t>(job.threads()));
  const std::size_t share = ceil_div(count, threads);
  // Whole grains could give one thread thrice another's work. A power of two keeps alignment.
  job.parallel_for(count, round_up(share, std::bit_ceil(share / 32)), body);
}

}  // namespace inspan::lazy
