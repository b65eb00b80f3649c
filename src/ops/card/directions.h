#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/job.h"
#include "core/memory/buffer.h"
#include "image/geometry.h"

namespace inspan {

constexpr int kAngles = 180;

/// Edge pixels, each with the direction of its gradient in whole degrees from 0 to 179.
class EdgeDirections {
 public:
  static constexpr std::uint8_t kNoEdge = 255;

  /// `smooth` is the grey or RGB image of the edges.
  EdgeDirections(const Array& edges, const Array& smooth, Job& job);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  /// For each pixel, row by row.
  [[nodiscard]] const Buffer<std::uint8_t>& map() const { return map_; }
  /// x and y of each pixel of this direction.
  [[nodiscard]] const std::vector<std::array<float, 2>>& pixels_at(int angle) const {
    return by_angle_.at(static_cast<std::size_t>(angle % kAngles));
  }

  /// Goes along the line in steps of 1, as far as `reach` either way within the image, and moves
  /// its origin to the start. Gives for each step a pixel of `map` beside it that runs the same
  /// way, or -1.
  [[nodiscard]] std::vector<int> follow(Line& line, double reach,
                                        const Buffer<std::uint8_t>& map) const;

 private:
  int width_;
  int height_;
  Buffer<std::uint8_t> map_;
  std::array<std::vector<std::array<float, 2>>, kAngles> by_angle_;
};

}  // namespace inspan
