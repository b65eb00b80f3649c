#include "structure/index/terms.h"

#include <algorithm>
#include <bit>

#include "structure/chains.h"

namespace inspan {
namespace {

constexpr std::size_t kMinSeparation = 6;
constexpr double kReach = 12;       // Angstroms.
constexpr int kMaxNeighbours = 80;  // Of one fragment. No protein is so dense.

struct Fragment {
  Vector3 centre;
  Vector3 axis;
  std::uint32_t shape = 0;  ///< Helix, strand or neither, by the distance of its ends.
};

std::uint32_t bin_of(double cosine, std::uint32_t bins) {
  return std::min(static_cast<std::uint32_t>(std::max(0.0, cosine + 1) / 2 * bins), bins - 1);
}

std::uint32_t term_of(const Fragment& first, const Fragment& second, std::size_t separation) {
  const Vector3 between = second.centre - first.centre;
  const Vector3 towards = direction(between);
  std::uint32_t term = 3 * first.shape + second.shape;
  term = 4 * term + static_cast<std::uint32_t>(length(between) / 3.5);
  term = 4 * term + bin_of(dot(first.axis, second.axis), 4);
  term = 5 * term + bin_of(dot(first.axis, towards), 5);
  term = 5 * term + bin_of(dot(second.axis, towards), 5);
  term = 2 * term + (dot(cross(first.axis, second.axis), towards) > 0 ? 1 : 0);
  return 6 * term + std::min(static_cast<std::uint32_t>(std::bit_width(separation)) - 3, 5U);
}

}  // namespace

std::vector<Occurrence> terms_of(std::span<const Vector3> chain) {
  const std::vector<Vector3> smooth = smoothed(chain);
  std::vector<Fragment> fragments;
  for (std::size_t at = 2; at + 2 < chain.size(); ++at) {
    const double span = length(chain[at + 2] - chain[at - 2]);
    fragments.push_back({smooth[at], direction(smooth[at + 2] - smooth[at - 2]),
                         span < 7.2 ? 0U : (span > 11.5 ? 1U : 2U)});
  }
  std::vector<Occurrence> found;
  for (std::size_t first = 0; first < fragments.size(); ++first) {
    int neighbours = 0;
    for (std::size_t second = first + kMinSeparation; second < fragments.size(); ++second) {
      if (squared(fragments[second].centre - fragments[first].centre) >= kReach * kReach) continue;
      found.push_back({term_of(fragments[first], fragments[second], second - first),
                       static_cast<std::uint32_t>((first + second + 4) / 2 / kResiduesInPlace)});
      if (++neighbours == kMaxNeighbours) break;
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace inspan
