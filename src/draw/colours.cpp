#include "draw/colours.h"

#include <algorithm>
#include <cmath>

namespace inspan {

Colour mixed(Colour one, Colour other, double share) {
  for (std::size_t at = 0; at < one.size(); ++at)
    one[at] = static_cast<std::uint8_t>(std::lrint(one[at] + share * (other[at] - one[at])));
  return one;
}

Colour colour_along(std::span<const Colour> stops, double share) {
  const double place =
      (share > 0 ? std::min(share, 1.0) : 0) * static_cast<double>(stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  return mixed(stops[stop], stops[stop + 1], place - static_cast<double>(stop));
}

}  // namespace inspan
