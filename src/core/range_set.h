#pragma once

#include <vector>

#include "core/numbers.h"

namespace inspan {

/// A set of positions, held as the fewest ranges.
class RangeSet {
 public:
  void add(Range range);
  void remove(Range range);

  /// The parts of `range` that the set holds, and that it lacks; in order.
  [[nodiscard]] std::vector<Range> within(Range range) const;
  [[nodiscard]] std::vector<Range> gaps(Range range) const;
  [[nodiscard]] std::size_t size() const;

 private:
  std::vector<Range> ranges_;  // In order; none is empty or touches another.
};

}  // namespace inspan
