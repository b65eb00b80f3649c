#include "ops/plates/cascade_places.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/boxes.h"
#include "image/pixels.h"
#include "image/transforms/warp.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxCandidates = 400;

/// The cascade knows level plates of one shape, so it is shown the image squeezed and sheared too.
struct View {
  double squeeze = 1;
  double slope = 0;
};
constexpr std::array<View, 5> kViews = {{{1, 0}, {0.8, 0}, {0.8, 0.13}, {0.8, -0.13}, {0.55, 0}}};

/// Windows that overlap become their mean; those with most windows come first.
std::vector<Box> clustered(const std::vector<Box>& windows) {
  struct Cluster {
    Box first;
    std::array<std::int64_t, 4> sums{};
    std::int64_t count = 0;
  };
  std::vector<Cluster> clusters;
  for (const Box& window : windows) {
    auto own = std::ranges::find_if(
        clusters, [&](const Cluster& one) { return overlap_of(one.first, window) > 0.45; });
    if (own == clusters.end() && clusters.size() == 10 * kMaxCandidates) continue;
    if (own == clusters.end()) own = clusters.insert(own, {window});
    std::ranges::transform(own->sums, std::array{window.x, window.y, window.width, window.height},
                           own->sums.begin(), std::plus());
    ++own->count;
  }
  std::ranges::stable_sort(clusters, std::greater(), &Cluster::count);
  std::vector<Box> boxes;
  for (const Cluster& one : clusters) {
    const auto mean = [&](std::size_t at) {
      return static_cast<std::int32_t>(one.sums.at(at) / one.count);
    };
    boxes.push_back({mean(0), mean(1), mean(2), mean(3)});
  }
  return boxes;
}

}  // namespace

CascadePlaces::CascadePlaces(const PlatesParameters& parameters)
    : roi_(parameters.roi), cascade_(cascade_of(parameters.cascade, "plate")) {
  for (std::size_t view = 0; view < kViews.size(); ++view)
    detectors_.emplace_back(DetectParameters{.cascade = cascade_, .neighbors = 0});
}

std::vector<Box> CascadePlaces::find(const Array& grey, Job& job, Job& rest,
                                     std::optional<std::size_t> turn) {
  const Box region = region_of(grey, roi_);
  const Size window = cascade_.window();
  std::vector<Box> windows;
  for (std::size_t at = 0; at < kViews.size(); ++at) {
    const auto [squeeze, slope] = kViews.at(at);
    // With a margin, as the cascade's window is larger than a plate that fills the image.
    const int margin = std::min(region.width, 3 * region.height) / 8;
    const double width = region.width + 2 * margin;
    const double rise = std::min(std::abs(slope) * width, 0.5 * region.height);
    const double tallest = std::min<double>(kMaxImageSide, kMaxImagePixels / width);
    const Size size{static_cast<std::int32_t>(std::min<double>(width, kMaxImageSide)),
                    static_cast<std::int32_t>(
                        std::min(squeeze * (region.height + 2 * margin + rise), tallest))};
    if (size.width < window.width || size.height < window.height) continue;
    const Homography to_image{{1, 0, static_cast<double>(region.x - margin), slope, 1 / squeeze,
                               region.y - margin - rise / 2 - slope * width / 2, 0, 0, 1}};
    for (const Detection& found :
         detectors_[at].find(warped(grey, to_image, size, std::nullopt, rest), job, turn)) {
      const auto [x, y] =
          to_image({found.box.x + found.box.width / 2.0, found.box.y + found.box.height / 2.0});
      const auto height = static_cast<std::int32_t>(found.box.height / squeeze);
      windows.push_back({static_cast<std::int32_t>(x) - found.box.width / 2,
                         static_cast<std::int32_t>(y) - height / 2, found.box.width, height});
    }
  }
  std::vector<Box> boxes = clustered(windows);
  if (boxes.size() > kMaxCandidates) {
    job.warn(fmt::format("only the {} likeliest places were examined", kMaxCandidates));
    boxes.resize(kMaxCandidates);
  }
  return boxes;
}

}  // namespace inspan
