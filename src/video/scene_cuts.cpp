#include "video/scene_cuts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/numbers.h"

namespace inspan {
namespace {

/// Levels that count as contrast in any frame, so that noise in a blank one is no cut.
constexpr float kMinContrast = 4;
constexpr std::size_t kRowsInCell = 6;  // Only about so many are read.

}  // namespace

Thumbnail::Thumbnail(const Array& grey) {
  const std::size_t height = grey.shape()[0];
  const std::size_t width = grey.shape()[1];
  const std::uint8_t* pixels = grey.values<std::uint8_t>().data();
  const auto part = [](std::size_t cell, std::size_t length) {
    const std::size_t begin = cell * length / kSide;
    return Range{begin, std::max(begin + 1, (cell + 1) * length / kSide)};
  };
  for (std::size_t cell = 0; cell < levels_.size(); ++cell) {
    const Range rows = part(cell / kSide, height);
    const Range columns = part(cell % kSide, width);
    unsigned sum = 0;
    std::size_t count = 0;
    for (std::size_t y = rows.begin; y < rows.end; y += ceil_div(rows.size(), kRowsInCell)) {
      sum = std::accumulate(pixels + y * width + columns.begin, pixels + y * width + columns.end,
                            sum);
      count += columns.size();
    }
    levels_[cell] = static_cast<float>(sum) / static_cast<float>(count);
  }
  const float mean = std::accumulate(levels_.begin(), levels_.end(), 0.0F) / (kSide * kSide);
  for (float& level : levels_) level -= mean;
}

double Thumbnail::change_when_moved(const Thumbnail& before, int right, int down) const {
  float difference = 0;
  float contrast = 0;
  for (int y = std::max(0, down); y < kSide + std::min(0, down); ++y) {
    for (int x = std::max(0, right); x < kSide + std::min(0, right); ++x) {
      const float earlier = before.at(x - right, y - down);
      difference += std::abs(at(x, y) - earlier);
      contrast += std::abs(at(x, y)) + std::abs(earlier) + kMinContrast;
    }
  }
  return difference / contrast;
}

double Thumbnail::change_from(const Thumbnail& before) const {
  double least = 1;
  for (int down = -kReach; down <= kReach; ++down) {
    for (int right = -kReach; right <= kReach; ++right) {
      least = std::min(least, change_when_moved(before, right, down));
    }
  }
  return least;
}

}  // namespace inspan
