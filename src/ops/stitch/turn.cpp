// Oriented patches around Harris's corners, matched by the ratio test and a consensus of pairs.

#include "ops/stitch/turn.h"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

#include "image/filters/gaussian.h"
#include "image/transforms/filtered_warp.h"
#include "schedule/storage.h"

namespace inspan {
namespace {

using Place = std::complex<double>;

constexpr int kLongestSearched = 700;  // Pixels.
constexpr int kSizes = 4;              // Each is the last over the root of two.
constexpr int kPatchSide = 8;
constexpr double kPatchStep = 3;
constexpr int kPatchReach = 17;
constexpr int kCornerCell = 14;  // Each has one corner at most.
constexpr std::size_t kCornersOfASize = 500;
constexpr std::size_t kFewestAgreeing = 12;

struct Corner {
  Place place;    ///< In the whole image.
  Place heading;  ///< As long as a pixel of its size.
  std::array<float, std::size_t{kPatchSide} * kPatchSide> patch{};  ///< Of mean 0 and length 1.
};

class GreyPlane {
 public:
  GreyPlane(const Array& grey, double blur, Job& job)
      : pixels_(host_array(gaussian_blur(grey, blur, job))),
        levels_(pixels_.values<std::uint8_t>()),
        width_(grey.shape()[1]) {}

  [[nodiscard]] int at(int x, int y) const {
    return levels_[static_cast<std::size_t>(y) * width_ + static_cast<std::size_t>(x)];
  }
  [[nodiscard]] int at(Place place) const {
    return at(static_cast<int>(std::lround(place.real())),
              static_cast<int>(std::lround(place.imag())));
  }

  /// The harmonic mean of the slopes' two strengths, around a pixel.
  [[nodiscard]] double cornerness(int x, int y) const {
    std::array<int, 3> sums{};
    for (int row = y - 2; row <= y + 2; row += 2) {
      for (int column = x - 2; column <= x + 2; column += 2) {
        const int across = at(column + 1, row) - at(column - 1, row);
        const int down = at(column, row + 1) - at(column, row - 1);
        sums = {sums[0] + across * across, sums[1] + across * down, sums[2] + down * down};
      }
    }
    return (static_cast<double>(sums[0]) * sums[2] - static_cast<double>(sums[1]) * sums[1]) /
           (sums[0] + sums[2] + 1);
  }

 private:
  Array pixels_;
  std::span<const std::uint8_t> levels_;
  std::size_t width_;
};

std::optional<Corner> described(const GreyPlane& smooth, int x, int y, double scale) {
  constexpr int kRadius = 8;
  Place heading;  // Towards the lighter side.
  for (int down = -kRadius; down <= kRadius; ++down) {
    for (int across = -kRadius; across <= kRadius; ++across) {
      if (across * across + down * down <= kRadius * kRadius)
        heading += Place(across, down) * static_cast<double>(smooth.at(x + across, y + down));
    }
  }
  if (heading == 0.0) return std::nullopt;
  heading /= std::abs(heading);
  Corner corner{Place(x + 0.5, y + 0.5) * scale, heading * scale};
  for (int at = 0; float& level : corner.patch) {
    const auto [row, column] = std::div(at++, kPatchSide);
    level = static_cast<float>(smooth.at(
        Place(x, y) + heading * kPatchStep *
                          Place(column - (kPatchSide - 1) / 2.0, row - (kPatchSide - 1) / 2.0)));
  }
  const float mean = std::reduce(corner.patch.begin(), corner.patch.end()) / corner.patch.size();
  for (float& level : corner.patch) level -= mean;
  const float length = std::sqrt(
      std::inner_product(corner.patch.begin(), corner.patch.end(), corner.patch.begin(), 1.0F));
  for (float& level : corner.patch) level /= length;
  return corner;
}

void add_corners(const Array& grey, double scale, std::vector<Corner>& corners, Job& job) {
  constexpr double kFaintest = 20;
  const Box bounds = bounds_of(grey);
  const GreyPlane sharp(grey, 1, job);
  const GreyPlane smooth(grey, 1.8, job);
  std::vector<std::tuple<double, int, int>> peaks;
  for (int top = kPatchReach; top + kCornerCell + kPatchReach < bounds.height; top += kCornerCell) {
    job.checkpoint();
    for (int left = kPatchReach; left + kCornerCell + kPatchReach < bounds.width;
         left += kCornerCell) {
      std::tuple best(kFaintest, 0, 0);
      for (int y = top; y < top + kCornerCell; ++y) {
        for (int x = left; x < left + kCornerCell; ++x)
          best = std::max(best, {sharp.cornerness(x, y), x, y});
      }
      if (std::get<1>(best) > 0) peaks.push_back(best);
    }
  }
  std::ranges::sort(peaks, std::greater());
  peaks.resize(std::min(peaks.size(), kCornersOfASize));
  for (const auto& [strength, x, y] : peaks) {
    if (const auto corner = described(smooth, x, y, scale)) corners.push_back(*corner);
  }
}

std::vector<Corner> corners_of(ImagePyramid& image, double first_scale, Job& job) {
  const Box whole = bounds_of(image.grey(0, job));
  std::vector<Corner> corners;
  for (int at = 0; at < kSizes; ++at) {
    const double scale = first_scale * std::exp2(at / 2.0);
    const Size size{static_cast<int>(whole.width / scale), static_cast<int>(whole.height / scale)};
    if (std::min(size.width, size.height) <= 2 * kPatchReach + kCornerCell) break;
    const int level = std::ilogb(scale);
    const double step = std::ldexp(scale, -level);
    const Homography map{{step, 0, (step - 1) / 2, 0, step, (step - 1) / 2, 0, 0, 1}};
    add_corners(
        resampled(image.grey(static_cast<std::size_t>(level), job), map, size, std::nullopt, job),
        scale, corners, job);
  }
  return corners;
}

struct Match {
  Place to;
  Place from;
  Place turn;  ///< By their headings.
};

std::vector<Match> matches_of(const std::vector<Corner>& first, const std::vector<Corner>& second,
                              double apart, Job& job) {
  std::vector<Match> matches;
  std::vector<float> distances(first.size());
  for (const Corner& own : second) {
    job.checkpoint();
    std::ranges::transform(first, distances.begin(), [&](const Corner& other) {
      return 1 -
             std::transform_reduce(own.patch.begin(), own.patch.end(), other.patch.begin(), 0.0F);
    });
    const auto best =
        static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin());
    if (best == first.size()) break;
    bool has_rival = false;
    for (std::size_t at = 0; at < first.size() && !has_rival; ++at)
      has_rival = 0.65F * distances[at] <= distances[best] &&
                  std::abs(first[at].place - first[best].place) > apart;
    const auto is_known = [&](const Match& known) {
      return std::abs(known.to - first[best].place) < apart;
    };
    if (!has_rival && std::ranges::none_of(matches, is_known))
      matches.push_back({first[best].place, own.place, first[best].heading / own.heading});
  }
  return matches;
}

/// The most that one turn, scale and shift explain. A view from elsewhere is off by a share of the
/// way.
std::vector<Match> consensus_of(const std::vector<Match>& matches, double slack) {
  constexpr std::size_t kPartners = 12;
  const auto is_like = [](Place turn, const Match& one) {
    return std::abs(one.turn / turn - 1.0) < 0.5;
  };
  std::vector<Match> most;
  std::vector<Match> agreeing;
  for (std::size_t at = 0; at < matches.size(); ++at) {
    for (std::size_t next = at + 1; next < std::min(matches.size(), at + 1 + kPartners); ++next) {
      const Match& one = matches[at];
      if (one.from == matches[next].from) continue;
      const Place turn = (matches[next].to - one.to) / (matches[next].from - one.from);
      if (!is_like(turn, one) || !is_like(turn, matches[next])) continue;
      agreeing.clear();
      std::ranges::copy_if(matches, std::back_inserter(agreeing), [&](const Match& other) {
        return std::abs(turn * (other.from - one.from) + one.to - other.to) <
                   slack + 0.08 * std::abs(other.to - one.to) &&
               is_like(turn, other);
      });
      if (agreeing.size() > most.size()) std::swap(most, agreeing);
    }
  }
  return most;
}

}  // namespace

std::optional<Turn> find_turn(ImagePyramid& first, ImagePyramid& second, Job& job) {
  const ProfileScope scope(job.profiler(), "corners");
  const Box both = union_of(bounds_of(first.grey(0, job)), bounds_of(second.grey(0, job)));
  const double scale =
      std::max(1.0, static_cast<double>(std::max(both.width, both.height)) / kLongestSearched);
  const std::vector<Match> agreeing = consensus_of(
      matches_of(corners_of(first, scale, job), corners_of(second, scale, job), 5 * scale, job),
      3 * scale);
  if (agreeing.size() < kFewestAgreeing) return std::nullopt;

  Match mean;
  for (const Match& one : agreeing) {
    mean.to += one.to / static_cast<double>(agreeing.size());
    mean.from += one.from / static_cast<double>(agreeing.size());
  }
  Place turn;
  double spread = 0;
  std::vector<double> drifts;
  for (const Match& one : agreeing) {
    turn += (one.to - mean.to) * std::conj(one.from - mean.from);
    spread += std::norm(one.from - mean.from);
    drifts.push_back(std::abs(one.to - mean.to - (one.from - mean.from)));
  }
  turn /= spread;
  std::ranges::sort(drifts);
  const double typical = drifts[drifts.size() / 2];
  const double accuracy = 2 * scale;  // Of a corner's place.
  const auto still_off = std::ranges::count_if(agreeing, [&](const Match& one) {
    return std::abs(one.to - mean.to - turn * (one.from - mean.from)) >
           std::max(accuracy, typical / 2);
  });
  return Turn{std::arg(turn) * 180 / std::numbers::pi, std::abs(turn),
              std::max(0.0, typical - accuracy), 3 * still_off > std::ssize(agreeing)};
}

}  // namespace inspan
