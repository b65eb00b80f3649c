#include "image/transforms/filtered_warp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/elements.h"
#include "core/memory/buffer.h"
#include "image/grey.h"
#include "image/transforms/warp.h"

namespace inspan {

namespace {

/// In the image's pixels, from one of the result's to the next. Below this, bilinear samples miss
/// none.
constexpr double kLeastShrinking = 1.5;
/// Longer steps are taken in a halved image.
constexpr double kLongestStep = 4;
constexpr int kMostTapsEachWay = 32;

/// Where a pixel of the result lies in the image, and the steps to its neighbours.
struct Footing {
  Footing(const Homography& map, double x, double y) {
    const auto& m = map.cells;
    const double scale = 1 / (m[6] * x + m[7] * y + m[8]);
    centre = scale * Point{m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]};
    across = scale * Point{m[0] - centre.x * m[6], m[3] - centre.y * m[6]};
    down = scale * Point{m[1] - centre.x * m[7], m[4] - centre.y * m[7]};
  }

  Point centre;
  Point across;
  Point down;
};

double step_of(Point step) {
  return std::sqrt(step.x * step.x + step.y * step.y);
}

/// The longest step at a few places that show the image.
double longest_step(const Homography& map, Size size, const ImageSize& source) {
  constexpr int kPlaces = 16;
  double longest = 0;
  for (int row = 0; row <= kPlaces; ++row) {
    for (int column = 0; column <= kPlaces; ++column) {
      const Footing own(map, (size.width - 1.0) * column / kPlaces,
                        (size.height - 1.0) * row / kPlaces);
      const bool is_inside = own.centre.x >= -1 && own.centre.y >= -1 &&
                             own.centre.x <= static_cast<double>(source.width) &&
                             own.centre.y <= static_cast<double>(source.height);
      if (is_inside) longest = std::max({longest, step_of(own.across), step_of(own.down)});
    }
  }
  // The image may be shrunk into a corner that those miss.
  if (const std::optional<Homography> forward = map.inverse()) {
    const Point middle =
        (*forward)({static_cast<double>(source.width) / 2, static_cast<double>(source.height) / 2});
    const Footing own(map, middle.x, middle.y);
    if (middle.x >= 0 && middle.y >= 0 && middle.x <= size.width && middle.y <= size.height)
      longest = std::max({longest, step_of(own.across), step_of(own.down)});
  }
  return longest;
}

using Colour = std::array<double, 3>;

template <class T>
struct Plane {
  /// Bilinear, with the border repeated.
  void add(Colour& sums, Point place, double weight) const {
    const double x = place.x > 0 ? std::min(place.x, static_cast<double>(size.width - 1)) : 0;
    const double y = place.y > 0 ? std::min(place.y, static_cast<double>(size.height - 1)) : 0;
    const auto left = static_cast<std::size_t>(x);
    const auto top = static_cast<std::size_t>(y);
    const double right_share = x - static_cast<double>(left);
    const double lower_share = y - static_cast<double>(top);
    const T* upper = samples + (top * size.width + left) * size.channels;
    const T* lower = upper + (top + 1 < size.height ? size.width * size.channels : 0);
    const std::size_t next = left + 1 < size.width ? size.channels : 0;
    for (std::size_t at = 0; at < size.channels; ++at) {
      const auto along = [&](const T* row) {
        return static_cast<double>(row[at]) * (1 - right_share) +
               static_cast<double>(row[at + next]) * right_share;
      };
      sums[at] += weight * (along(upper) * (1 - lower_share) + along(lower) * lower_share);
    }
  }

  /// Under a tent along each step, with samples a pixel apart, which evens out the finest stripes.
  [[nodiscard]] Colour mean_at(Point centre, Point across, Point down) const {
    const auto reach = [](Point step) {
      return step_of(step) >= kLeastShrinking
                 ? static_cast<int>(std::min<double>(step_of(step) - 0.5, kMostTapsEachWay))
                 : 0;
    };
    const auto for_each_tap = [&](Point step, const auto& take) {
      const int count = reach(step);
      if (count == 0) return take(Point{0, 0}, 1.0);
      const Point unit = std::max(1 / step_of(step), 1.0 / (kMostTapsEachWay + 1)) * step;
      for (int tap = -count; tap < count; ++tap)
        take((tap + 0.5) * unit, (count - std::abs(tap + 0.5)) / (count * count));
    };
    Colour sums{};
    for_each_tap(down, [&](Point below, double row_weight) {
      for_each_tap(across, [&](Point beside, double weight) {
        add(sums, centre + below + beside, row_weight * weight);
      });
    });
    return sums;
  }

  const T* samples;
  ImageSize size;
};

/// The image, and as many halvings of it as the longest step needs.
template <class T>
class Halvings {
 public:
  Halvings(const Plane<T>& image, double longest, Job& job) : image_(image) {
    while (longest >= step_at(halves_.size()) &&
           std::max(image.size.width, image.size.height) >> halves_.size() > 1)
      halves_.empty() ? add_half_of(image_, job) : add_half_of(Plane(halves_.back()), job);
  }

  [[nodiscard]] Colour mean_at(const Footing& own) const {
    std::size_t level = 0;
    const double step = std::min(step_of(own.across), step_of(own.down));
    while (level < halves_.size() && step >= step_at(level)) ++level;
    if (level == 0) return image_.mean_at(own.centre, own.across, own.down);
    const double scale = std::ldexp(1, -static_cast<int>(level));
    return halves_[level - 1].mean_at(scale * (own.centre + Point{0.5, 0.5}) - Point{0.5, 0.5},
                                      scale * own.across, scale * own.down);
  }

 private:
  /// The longest step, in the image's own pixels, that is taken after so many halvings.
  static double step_at(std::size_t level) {
    return kLongestStep * static_cast<double>(1U << level);
  }

  template <class Whole>
  void add_half_of(const Plane<Whole>& whole, Job& job) {
    const ImageSize size{ceil_div(whole.size.width, 2), ceil_div(whole.size.height, 2),
                         whole.size.channels};
    Buffer<double>& samples = memory_.emplace_back(size.pixels() * size.channels);
    job.parallel_for(size.height, 16, [&](Range rows) {
      for (std::size_t y = rows.begin; y < rows.end; ++y) {
        for (std::size_t x = 0; x < size.width; ++x) {
          Colour mean{};
          whole.add(mean, {2 * static_cast<double>(x) + 0.5, 2 * static_cast<double>(y) + 0.5}, 1);
          std::copy_n(mean.begin(), size.channels, &samples[(y * size.width + x) * size.channels]);
        }
      }
    });
    halves_.push_back({samples.data(), size});
  }

  Plane<T> image_;
  std::vector<Buffer<double>> memory_;
  std::vector<Plane<double>> halves_;
};

/// The share of a bilinear sample that falls on the image.
double coverage(double place, std::size_t extent) {
  const double inside = std::min(place + 1, static_cast<double>(extent) - place);
  return inside > 0 ? std::min(inside, 1.0) : 0;
}

}  // namespace

Array resampled(const Array& image, const Homography& to_source, Size size,
                std::optional<std::uint8_t> fill, Job& job) {
  const Levels levels({&image, 1});
  const Array flat = is_deep(image) && !is_shallow_in_deep_type(image)
                         ? levels.without_alpha(image)
                         : flattened(levels.to_8bit(image));
  const ImageSize from = image_size(flat.shape());
  const double longest = longest_step(to_source, size, from);
  if (!is_deep(flat) && longest < kLeastShrinking) return warped(flat, to_source, size, fill, job);

  const ProfileScope scope(job.profiler(), "warp");
  const ImageSize to{static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height),
                     from.channels};
  check_image_size(to.width, to.height);
  const double ground =
      is_deep(flat) && fill > 0 ? levels.value_of(fill.value_or(0)) : fill.value_or(0);
  job.note_host_work();
  return visit_elements(flat, [&](auto samples) {
    using T = typename decltype(samples)::value_type;
    const Halvings<T> source({samples.data(), from}, longest, job);
    Buffer<T> result(to.pixels() * to.channels);
    job.parallel_for(to.height, 4, [&](Range rows) {
      for (std::size_t y = rows.begin; y < rows.end; ++y) {
        for (std::size_t x = 0; x < to.width; ++x) {
          const Footing own(to_source, static_cast<double>(x), static_cast<double>(y));
          const double share =
              fill ? coverage(own.centre.x, from.width) * coverage(own.centre.y, from.height) : 1;
          const Colour mean = share > 0 ? source.mean_at(own) : Colour{};
          for (std::size_t at = 0; at < to.channels; ++at)
            result[(y * to.width + x) * to.channels + at] =
                nearest_sample<T>(std::lerp(ground, mean[at], share));
        }
      }
    });
    return std::move(result).into_array(to.shape());
  });
}

}  // namespace inspan
