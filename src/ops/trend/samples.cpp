#include "ops/trend/samples.h"
#include "inspan/terrain.h"

#include <cmath>
#include <random>

namespace inspan {
namespace {

double hill_at(double x, double y) {
  return 2 + std::sin(7 * x + 3 * y * y) + std::cos(11 * x * y) * std::sin(90 * y);
}

Terrain synthetic_points(std::size_t count) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run has the same samples.
  std::mt19937 random(1);
  std::vector<double> rows;
  for (std::size_t at = 0; at < count; ++at) {
    const double x = static_cast<double>(random()) / 0x1p32;
    const double y = static_cast<double>(random()) / 0x1p32;
    rows.insert(rows.end(), {500000 + 900 * x, 4000000 + 700 * y, hill_at(x, y)});
  }
  return Terrain::points(Array::copy(rows, {count, 3}));
}

Sample sample(std::string name, const Terrain& data, std::int64_t degree, bool is_small = true) {
  return {.name = std::move(name),
          .arguments = {{"data", Object(data)}, {"degree", std::vector{degree}}},
          .is_small = is_small,
          .relative_tolerance = 1e-9,
          .unchecked = {"model"}};
}

}  // namespace

Array synthetic_hills(std::size_t rows, std::size_t columns, bool has_holes) {
  std::vector<double> heights;
  std::vector<float> holed;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      heights.push_back(hill_at(static_cast<double>(column) / static_cast<double>(columns),
                                static_cast<double>(row) / static_cast<double>(rows)));
      const bool is_hole = row % 3 == 0 && (column + row) % 5 == 1;
      holed.push_back(is_hole ? NAN : static_cast<float>(heights.back()));
    }
  }
  return has_holes ? Array::copy(holed, {rows, columns}) : Array::copy(heights, {rows, columns});
}

// The samples are large enough not to be solved again in two words, which would hide a device's
// sums.
std::vector<Sample> trend_samples() {
  return {
      sample("grid with holes", Terrain::grid(synthetic_hills(53, 50, true)), 6),
      sample("points", synthetic_points(2100), 6),
      sample("full grid", Terrain::grid(synthetic_hills(300, 620, false)), 5, false),
      sample("60,000 points", synthetic_points(60000), 8, false),
  };
}

}  // namespace inspan
