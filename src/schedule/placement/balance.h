#pragma once

#include <cstddef>
#include <vector>

namespace inspan {

/// What a task costs on one worker, transfers included.
struct Cost {
  double fixed = 0;     ///< Seconds before the first item.
  double per_item = 0;  ///< Seconds, with all its threads at work.
  double chunk = 0;     ///< Seconds for its smallest chunk, which sharing cannot shorten.

  [[nodiscard]] double alone(std::size_t items) const {
    return fixed + per_item * static_cast<double>(items);
  }
};

struct Balance {
  std::vector<double> shares;  ///< One for each worker, summing to 1.
  double seconds = 0;
};

/// The shares that finish soonest. A worker joins only if it saves more than measurements wander.
Balance balance(std::size_t items, const std::vector<Cost>& workers);

}  // namespace inspan
