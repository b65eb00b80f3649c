#pragma once

#include <cstddef>
#include <vector>

struct SectorCount {
  std::size_t touched = 0;
  std::size_t needed = 0;  ///< Had the same bytes lain side by side.
};

/// Of each launch, in order. Touch it only while none is running.
std::vector<SectorCount>& sector_counts();
