#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/job.h"
#include "schedule/tokens/policy.h"

// The real gates and policies on a virtual clock, before modelled devices.

namespace inspan {

struct Workload {
  double cpu_seconds = 1;  ///< For a frame, on a worker's own core.
  /// A card's seconds for each finished frame with one, two... users at once. The last repeats.
  std::vector<double> gpu_seconds;
};

/// Each worker takes a frame, asks each of its node's cards for a token, and otherwise uses its
/// core.
struct Scenario {
  Workload workload;
  std::size_t workers = 1;  ///< On each node, as the cards are.
  std::size_t gpus = 1;
  std::size_t nodes = 1;
  std::size_t top_workers = SIZE_MAX;  ///< So many run the top-ranked stage.
  double noise = 0;                    ///< The standard deviation of a frame's time, over its mean.
  std::uint64_t seed = 1;
  std::optional<double> seconds{};  ///< By default as long as 1,000 frames take on a core.
  std::optional<Workload> second_half{};
};

/// Of the whole run, from a cold start.
struct Simulated {
  double seconds = 0;
  double throughput = 0;  ///< Frames a second, on all nodes.
  double gpu_share = 0;   ///< Of the frames.
  double holders = 0;     ///< Of a card, on average over time.

  // Of `adaptive`, on the first card.
  std::size_t final_count = 0;
  std::size_t late_moves = 0;  ///< Of its best count, in the last quarter.
};

/// Throws too_large if it would take more than some minutes.
Simulated simulate(const Scenario& scenario, const Policy& policy, Job& job);

}  // namespace inspan
