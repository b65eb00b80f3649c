#include "draw/lattice.h"

namespace inspan {

double Lattice::between(Point place) const {
  const bool is_near =
      place.x > -1 && place.y > -1 && place.x < size.width && place.y < size.height;
  if (!is_near) return NAN;
  const auto left = static_cast<std::int32_t>(place.x + 1) - 1;
  const auto top = static_cast<std::int32_t>(place.y + 1) - 1;
  const double across = place.x - left;
  const double down = place.y - top;
  if (std::isnan(at(left + (across < 0.5 ? 0 : 1), top + (down < 0.5 ? 0 : 1)))) return NAN;
  double sum = 0;
  double total = 0;
  for (std::int32_t corner = 0; corner < 4; ++corner) {
    const double value = at(left + corner % 2, top + corner / 2);
    if (std::isnan(value)) continue;
    const double weight = (corner % 2 == 1 ? across : 1 - across) * (corner > 1 ? down : 1 - down);
    sum += weight * value;
    total += weight;
  }
  return sum / total;
}

Lattice Lattice::smoothed(std::int32_t reach) const {
  const auto along = [reach](const Lattice& given, std::int32_t across, std::int32_t down) {
    Lattice means = given;
    for (std::int32_t y = 0; y < given.size.height; ++y) {
      for (std::int32_t x = 0; x < given.size.width; ++x) {
        if (std::isnan(given.at(x, y))) continue;
        double sum = 0;
        double count = 0;
        for (std::int32_t step = -reach; step <= reach; ++step) {
          const double value = given.at(x + step * across, y + step * down);
          sum += std::isnan(value) ? 0 : value;
          count += std::isnan(value) ? 0 : 1;
        }
        means.values[given.index(x, y)] = sum / count;
      }
    }
    return means;
  };
  return along(along(*this, 1, 0), 0, 1);
}

}  // namespace inspan
