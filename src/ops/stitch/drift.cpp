#include "ops/stitch/drift.h"

#include <algorithm>
#include <cmath>

#include "schedule/storage.h"

namespace inspan {
namespace {

constexpr int kPart = 24;      // Pixels a side, at each size.
constexpr int kPartReach = 5;  // Of the search at the coarsest.
constexpr int kPartsASide = 6;
constexpr int kCoarsestOverlap = 320;

/// The detail of both images at one size.
class DetailPair {
 public:
  DetailPair(ImagePyramid& first, ImagePyramid& second, int level, Job& job)
      : first_(host_array(first.detail(static_cast<std::size_t>(level), job))),
        second_(host_array(second.detail(static_cast<std::size_t>(level), job))) {}

  /// From 1 for the same detail to 0 for unrelated, as the search scores it; -1 beyond an image.
  [[nodiscard]] double likeness(Shift corner, Shift shift) const {
    constexpr int kDoubt = 4 * kPart * kPart;
    const Box own{corner.x, corner.y, kPart, kPart};
    const Box other{corner.x - shift.x, corner.y - shift.y, kPart, kPart};
    if (intersection(own, bounds_of(first_)) != own ||
        intersection(other, bounds_of(second_)) != other)
      return -1;
    int direct = 0;
    int negative = 0;
    for (int y = 0; y < kPart; ++y) {
      const std::uint8_t* one = pixel_of(first_, own.x, own.y + y);
      const std::uint8_t* two = pixel_of(second_, other.x, other.y + y);
      for (int x = 0; x < kPart; ++x) direct += std::abs(one[x] - two[x]);
      for (int x = 0; x < kPart; ++x)
        negative += std::abs(one[x] - static_cast<std::uint8_t>(-two[x]));
    }
    return static_cast<double>(negative - direct) / (negative + direct + kDoubt);
  }

  /// The likest shift within reach; nothing unless it stands out, as one along an edge does not.
  [[nodiscard]] std::optional<Shift> best_near(Shift corner, Shift shift, int reach) const {
    std::vector<std::pair<double, Shift>> tried;
    for (int y = shift.y - reach; y <= shift.y + reach; ++y) {
      for (int x = shift.x - reach; x <= shift.x + reach; ++x)
        tried.emplace_back(likeness(corner, {x, y}), Shift{x, y});
    }
    const auto [most, best] = std::ranges::max(tried, {}, &std::pair<double, Shift>::first);
    const bool has_rival = std::ranges::any_of(tried, [&](const auto& one) {
      return std::max(std::abs(one.second.x - best.x), std::abs(one.second.y - best.y)) > 1 &&
             one.first > 0.85 * most;
    });
    return most > 0.25 && !has_rival ? std::optional(best) : std::nullopt;
  }

 private:
  static const std::uint8_t* pixel_of(const Array& image, int x, int y) {
    return &image.values<std::uint8_t>()[static_cast<std::size_t>(y) * image.shape()[1] +
                                         static_cast<std::size_t>(x)];
  }

  Array first_;
  Array second_;
};

/// Of the part at that corner of the coarsest size, which is followed up for as long as it is
/// clear.
std::optional<double> drift_of_part(const std::vector<DetailPair>& sizes, Shift corner,
                                    Shift whole) {
  auto level = static_cast<int>(sizes.size()) - 1;
  const auto shrunk = [&](int place) {
    return static_cast<int>(std::lround(std::ldexp(place, -level)));
  };
  std::optional<Shift> own =
      sizes.back().best_near(corner, {shrunk(whole.x), shrunk(whole.y)}, kPartReach);
  if (!own) return std::nullopt;
  for (; level > 0; --level) {
    corner = {2 * corner.x + kPart / 2, 2 * corner.y + kPart / 2};
    const auto finer =
        sizes[static_cast<std::size_t>(level) - 1].best_near(corner, {2 * own->x, 2 * own->y}, 2);
    if (!finer) break;
    own = finer;
  }
  // A coarse pixel of it may be rounding.
  const double step = std::ldexp(1, level);
  return std::max(0.0, std::hypot(own->x * step - whole.x, own->y * step - whole.y) - (step - 1));
}

}  // namespace

Drift drift_at(ImagePyramid& first, ImagePyramid& second, Shift shift, Job& job) {
  const ProfileScope scope(job.profiler(), "drift");
  const Box overlap =
      intersection(bounds_of(first.grey(0, job)), placed(second.grey(0, job), shift));
  int level = 0;
  while (std::max(overlap.width, overlap.height) >> level > kCoarsestOverlap &&
         std::min(overlap.width, overlap.height) >> level >= 4 * kPart)
    ++level;
  std::vector<DetailPair> sizes;
  for (int at = 0; at <= level; ++at) sizes.emplace_back(first, second, at, job);

  const auto corners_along = [&](int start, int length) {
    const int room = (length >> level) - kPart - 2 * kPartReach;
    const int count = room < 0 ? 0 : std::min(kPartsASide, room / kPart + 1);
    std::vector<int> corners(static_cast<std::size_t>(count));
    for (int at = 0; int& corner : corners)
      corner = (start >> level) + kPartReach + (count > 1 ? room * at++ / (count - 1) : room / 2);
    return corners;
  };
  std::vector<double> drifts;
  std::size_t parts = 0;
  for (const int y : corners_along(overlap.y, overlap.height)) {
    for (const int x : corners_along(overlap.x, overlap.width)) {
      ++parts;
      if (const auto own = drift_of_part(sizes, {x, y}, shift)) drifts.push_back(*own);
    }
  }
  std::ranges::sort(drifts, std::greater());
  constexpr std::size_t kFewestParts = 4;
  return {drifts.size() >= kFewestParts ? drifts[drifts.size() / 3] : 0,
          std::max(2.0, std::hypot(overlap.width, overlap.height) / 1000),
          drifts.size() < kFewestParts || 3 * drifts.size() < parts};
}

}  // namespace inspan
