#include "ops/plates/text_row.h"

#include <algorithm>
#include <numeric>

#include "image/components/connected_components.h"
#include "image/filters/compare.h"
#include "image/filters/gaussian.h"
#include "image/transforms/shrink.h"
#include "image/transforms/warp.h"

namespace inspan {
namespace {

constexpr Size kView{340, 150};  // In which the box is 200 pixels wide.
constexpr double kBoxWidth = 200;
constexpr std::size_t kMinBlobs = 3;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double middle_of(const Box& box) {
  return box.x + (box.width - 1) / 2.0;
}

/// Whether `next` could be the character after `one`.
bool follows(const Box& one, const Box& next) {
  const double height = std::max(one.height, next.height);
  const double gap = next.x - one.x - one.width;
  const double slack = 0.1 * height + 0.22 * (middle_of(next) - middle_of(one));
  const double rise = std::abs(next.y - one.y);
  const double drop = std::abs(next.y + next.height - one.y - one.height);
  const double similarity = std::min(one.height, next.height) / height;
  // Some plates have smaller letters, which stand on the same line or hang from it.
  const bool is_in_line = similarity >= 0.82
                              ? std::max(rise, drop) <= slack
                              : similarity >= 0.7 && std::min(rise, drop) <= 0.06 * height;
  return is_in_line && gap <= 1.2 * height && gap >= -0.3 * std::min(one.width, next.width);
}

struct Chain {
  std::vector<std::uint32_t> blobs;
  double worth = 0;
};

/// The best run of blobs that could be characters, or a few that have run together.
Chain best_chain(const std::vector<Blob>& blobs) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t at = 0; at < blobs.size(); ++at) {
    const Box& box = blobs[at].box;
    if (box.height >= 12 && box.height <= 80 && box.width <= 3 * box.height &&
        box.width >= 0.1 * box.height && blobs[at].area >= 0.2 * box.width * box.height)
      order.push_back(at);
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t at) { return middle_of(blobs[at].box); });
  std::vector<Chain> ending(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) {
    const Box& box = blobs[order[at]].box;
    for (std::size_t before = 0; before < at; ++before) {
      const Box& earlier = blobs[order[before]].box;
      const double worth = ending[before].worth -
                           3 * std::abs(std::log(static_cast<double>(box.height) / earlier.height));
      if (worth > ending[at].worth && follows(earlier, box))
        ending[at] = {ending[before].blobs, worth};
    }
    ending[at].blobs.push_back(order[at]);
    ending[at].worth += box.width < 0.25 * box.height ? 0.5 : 1;
  }
  return ending.empty() ? Chain() : std::ranges::max(ending, {}, &Chain::worth);
}

/// y = level + slope x, by medians, which a frame or a smaller letter does not move.
struct Trend {
  Trend(const std::vector<Point>& points, double max_slope) {
    std::vector<double> values;
    for (const Point one : points) {
      for (const Point other : points) {
        if (other.x > one.x) values.push_back((other.y - one.y) / (other.x - one.x));
      }
    }
    slope = values.empty() ? 0 : std::clamp(median_of(values), -max_slope, max_slope);
    values.clear();
    for (const Point point : points) values.push_back(point.y - slope * point.x);
    level = median_of(values);
  }
  [[nodiscard]] double at(double x) const { return level + slope * x; }

  double slope = 0;
  double level = 0;
};

/// The lean at which the strokes' shadows on the row are sharpest, as x for each y.
double lean_of(const std::vector<Point>& ink, const Trend& middle) {
  constexpr int kMargin = 100;
  double best = 0;
  double best_sharpness = 0;
  for (int step = -15; step <= 15; ++step) {
    const double lean = 0.025 * step;
    std::array<double, kView.width + 2 * kMargin> shadow{};
    for (const Point point : ink) {
      const double place = std::clamp(point.x - lean * (point.y - middle.at(point.x)) + kMargin,
                                      0.0, shadow.size() - 2.0);
      const auto cell = static_cast<std::size_t>(place);
      shadow[cell] += static_cast<double>(cell + 1) - place;
      shadow[cell + 1] += place - static_cast<double>(cell);
    }
    // Smoothed, or whole pixels would favour no lean at all.
    double sharpness = 0;
    for (std::size_t at = 2; at < shadow.size(); ++at)
      sharpness += std::pow(shadow[at - 2] + 2 * shadow[at - 1] + shadow[at], 2);
    if (sharpness > best_sharpness) std::tie(best, best_sharpness) = std::pair(lean, sharpness);
  }
  return best;
}

Quad quad_of(const ConnectedComponents& parts, const Chain& chain) {
  std::vector<Point> ink;
  std::vector<std::vector<Point>> by_blob(chain.blobs.size());
  for (std::size_t y = 0; y < kView.height; ++y) {
    for (const PixelRun& run : parts.runs_in(y)) {
      const auto place =
          static_cast<std::size_t>(std::ranges::find(chain.blobs, run.blob) - chain.blobs.begin());
      for (int x = run.begin; place < by_blob.size() && x < run.end; ++x) {
        by_blob[place].push_back(
            ink.emplace_back(Point{static_cast<double>(x), static_cast<double>(y)}));
      }
    }
  }
  std::vector<Point> centres;
  for (const std::uint32_t blob : chain.blobs) {
    const Box& box = parts.blobs()[blob].box;
    centres.push_back({middle_of(box), box.y + (box.height - 1) / 2.0});
  }
  const Trend middle(centres, 0.5);
  std::vector<Point> heights;
  for (std::size_t at = 0; at < by_blob.size(); ++at) {
    const auto off_line = [&](Point point) { return point.y - middle.at(point.x); };
    const auto [top, foot] = std::ranges::minmax(by_blob[at], {}, off_line);
    heights.push_back({centres[at].x, off_line(foot) - off_line(top) + 0.7});
  }
  const Trend height(heights, 0.03);
  const double lean = lean_of(ink, middle);
  const auto corner = [&](double x, double side) {
    return Point{x, middle.at(x)} + side * std::max(height.at(x), 6.0) / 2 * Point{lean, 1};
  };
  const double left = parts.blobs()[chain.blobs.front()].box.x;
  const Box& last = parts.blobs()[chain.blobs.back()].box;
  const double right = last.x + last.width;
  return {corner(left, -1), corner(right, -1), corner(right, 1), corner(left, 1)};
}

}  // namespace

Array cut_out(const Array& grey, const Quad& quad, Size size, Job& job) {
  const int factor =
      std::clamp(static_cast<int>(0.4 + length_of(quad[3] - quad[0]) / size.height), 1, 8);
  const Size fine{factor * size.width, factor * size.height};
  return downscaled(warped(grey, Homography::onto(quad, fine), fine, std::nullopt, job),
                    static_cast<std::size_t>(factor), job);
}

std::optional<Quad> find_text_row(const Array& grey, const Box& box, Job& job) {
  const Point centre{box.x + box.width / 2.0, box.y + box.height / 2.0};
  const auto [across, down] = box.width / kBoxWidth / 2 * Point{kView.width, kView.height};
  const Quad around = {centre + Point{-across, -down}, centre + Point{across, -down},
                       centre + Point{across, down}, centre + Point{-across, down}};
  const Array view = gaussian_blur(cut_out(grey, around, kView, job), 0.6, job);
  std::optional<ConnectedComponents> best_parts;
  Chain best;
  // A narrow surround parts characters that blur has joined, and a wide one keeps thick strokes
  // whole.
  for (const double sigma : {3.5, 9.0}) {
    const Array surround = gaussian_blur(view, sigma, job);
    for (const int margin : {-5, -13, -26}) {
      ConnectedComponents parts(above_image(view, surround, margin, true, job), false, job);
      Chain chain = best_chain(parts.blobs());
      if (chain.worth <= best.worth) continue;
      best = std::move(chain);
      best_parts = std::move(parts);
    }
  }
  if (!best_parts || best.blobs.size() < kMinBlobs) return std::nullopt;
  Quad row = quad_of(*best_parts, best);
  std::ranges::transform(row, row.begin(), Homography::onto(around, kView));
  return is_convex(row) && area_of(row) > 0 ? std::optional(row) : std::nullopt;
}

}  // namespace inspan
