#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ops/hough/edge_points.h"
#include "ops/hough/hough_space.h"

namespace inspan {

constexpr std::size_t kMaxLanes = 16;
constexpr std::size_t kMaxGroupAngles = 64;
constexpr std::size_t kWindowBins = 32;
constexpr std::size_t kMaxSlabBands = 32;
constexpr std::size_t kMaxStripWidth = 64;

/// A way to cut the image into blocks that each fall within kWindowBins bins at every angle of a
/// group. A block is a slanted strip, along the group's lines: `width` pixels of each of `bands`
/// bands, the stretch in band j moved by shift[j].
struct StripPlan {
  PointBands::Of of = PointBands::Of::rows;
  std::size_t bands = 0;
  std::size_t width = 0;
  double cost = 0;  ///< For each pixel and angle, in rough processor cycles.
  std::array<std::int32_t, kMaxSlabBands> shift{};

  // For each angle: bins for each pixel along a band and across it, and a bound below every
  // bin of a block, relative to the block's first corner.
  alignas(64) std::array<float, kMaxGroupAngles> along{};
  alignas(64) std::array<float, kMaxGroupAngles> across{};
  alignas(64) std::array<float, kMaxGroupAngles> below{};
};

/// The cheapest plan for these neighbouring angles, voted `lanes` at a time; or nothing if
/// casting the votes one by one is cheaper.
std::optional<StripPlan> plan_strips(const HoughSpace& space, std::span<const Angle> angles,
                                     std::size_t lanes, std::size_t points);

/// How many angles should share their strips, at most `most`: more spares gathering the points
/// again, but makes the blocks smaller.
std::size_t best_group_size(const HoughSpace& space, std::size_t lanes, std::size_t points,
                            std::size_t most);

}  // namespace inspan
