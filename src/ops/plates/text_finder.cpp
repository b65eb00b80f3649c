#include "ops/plates/text_finder.h"

#include <algorithm>
#include <numeric>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "image/components/connected_components.h"

namespace inspan {
namespace {

constexpr Size kLook{160, 96};

struct MarkedLine {
  TextLine line;
  bool is_cut;  ///< It may go on beyond the look.
};

/// From the pixels of one mark, and the mean of their chances.
std::optional<MarkedLine> line_of(const std::vector<Point>& pixels, double chance,
                                  const ImageView& view) {
  constexpr std::size_t kFewestPixels = 20;
  if (pixels.size() < kFewestPixels || chance < 0.6) return std::nullopt;
  Line axis = Line::fitted(pixels);
  if (axis.direction.x < 0) axis.direction = -1 * axis.direction;
  const auto [first, last] =
      std::ranges::minmax(pixels, {}, [&](Point pixel) { return axis.along(pixel); });
  const double length = axis.along(last) - axis.along(first) + 1;
  const double thickness = static_cast<double>(pixels.size()) / length;
  if (length < 1.5 * thickness || length > 16 * thickness || std::abs(axis.direction.y) > 0.6)
    return std::nullopt;
  const double step = view.across.x;
  return MarkedLine{{view.in_image(axis.at((axis.along(first) + axis.along(last)) / 2)),
                     axis.direction, step * length, step * thickness},
                    std::min(first.x, kLook.width - last.x) < 1.6 * thickness};
}

std::optional<MarkedLine> look(Network& detector, const Array& image8, Point centre, double width,
                               Job& job) {
  constexpr float kLeastChance = 0.3F;
  const auto view =
      ImageView::around(centre, {width, 0}, {0, width * kLook.height / kLook.width}, kLook);
  const Array map = detector.run(tensor_of(image8, view, kPpOcrPixels),
                                 detector.session().output_names(), job)[0];
  if (map.shape() != Shape{1, 1, kLook.height, kLook.width})
    fail(ErrorCode::bad_input, "{} is not PP-OCR's detector", detector.name());
  const auto chances = map.values<float>();
  Buffer<std::uint8_t> mask(chances.size());
  std::ranges::transform(chances, mask.data(), [](float chance) { return chance > kLeastChance; });
  const ConnectedComponents marks(std::move(mask).into_array({kLook.height, kLook.width}), true,
                                  job);

  std::vector<std::vector<Point>> pixels(marks.blobs().size());
  std::vector<double> sums(pixels.size());
  for (std::size_t y = 0; y < kLook.height; ++y) {
    for (const PixelRun& run : marks.runs_in(y)) {
      for (std::size_t x = run.begin; x < run.end; ++x) {
        pixels[run.blob].push_back({static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5});
        sums[run.blob] += chances[y * kLook.width + x];
      }
    }
  }
  const auto boldness = [](const MarkedLine& one) {
    return one.line.length * one.line.thickness * one.line.thickness;
  };
  std::optional<MarkedLine> boldest;
  for (std::size_t mark = 0; mark < pixels.size(); ++mark) {
    const auto one =
        line_of(pixels[mark], sums[mark] / static_cast<double>(pixels[mark].size()), view);
    if (one && (!boldest || boldness(*one) > boldness(*boldest))) boldest = one;
  }
  return boldest;
}

constexpr Size kStrip{128, 48};
using StrokeProfile = std::array<float, kStrip.height>;

/// The upright edges in each row of a strip, along lines that fall by so many rows.
StrokeProfile profile_of(std::span<const float> strip, int fall) {
  StrokeProfile profile{};
  for (int x = 1; x + 1 < kStrip.width; ++x) {
    const float shift = static_cast<float>(fall) * (static_cast<float>(x) / kStrip.width - 0.5F);
    const auto whole = static_cast<int>(std::floor(shift));
    const auto edge = [&](int y) {
      const int at = std::clamp(y + whole, 0, kStrip.height - 1) * kStrip.width + x;
      return std::abs(strip[static_cast<std::size_t>(at) + 1] -
                      strip[static_cast<std::size_t>(at) - 1]);
    };
    for (int y = 0; float& sum : profile) {
      sum += edge(y) + (shift - static_cast<float>(whole)) * (edge(y + 1) - edge(y));
      ++y;
    }
  }
  return profile;
}

float sharpness_of(const StrokeProfile& profile) {
  return std::inner_product(
      profile.begin() + 1, profile.end(), profile.begin(), 0.0F, std::plus(),
      [](float one, float before) { return (one - before) * (one - before); });
}

}  // namespace

/// The detector is best where a line fills about three fifths of its look.
std::optional<TextLine> find_text_line(Network& detector, const Array& image8, Point centre,
                                       double width, Job& job) {
  constexpr double kThinnest = 3;  // Pixels, of a core.
  std::optional<MarkedLine> found = look(detector, image8, centre, width, job);
  for (int again = 0; again < 2 && found && found->line.thickness > kThinnest; ++again) {
    const double share = found->line.length / width;
    if (!found->is_cut && (again > 0 || (share > 0.5 && share < 0.72))) break;
    width = found->line.length * (found->is_cut ? 2 : 1.7);
    found = look(detector, image8, found->line.centre, width, job);
  }
  return found ? std::optional(found->line) : std::nullopt;
}

TextLine fitted_to_strokes(const TextLine& core, const Array& grey) {
  constexpr int kSteepestFall = 10;
  constexpr std::ptrdiff_t kMiddle = kStrip.height / 2;
  constexpr std::ptrdiff_t kSurelyInside = 4;  // Rows from the middle.
  const Point along = (core.length + 1.5 * core.margin()) * core.direction;
  const double height = 1.3 * (core.thickness + 3 * core.margin());
  const Array strip =
      tensor_of(grey, ImageView::around(core.centre, along, height * core.normal(), kStrip), {});
  int fall = 0;
  StrokeProfile profile{};
  for (int tried = -kSteepestFall; tried <= kSteepestFall; ++tried) {
    const StrokeProfile own = profile_of(strip.values<float>(), tried);
    if (sharpness_of(own) <= sharpness_of(profile)) continue;
    profile = own;
    fall = tried;
  }

  std::vector<float> middle(profile.begin() + kMiddle - 6, profile.begin() + kMiddle + 6);
  std::ranges::nth_element(middle, middle.begin() + 6);
  // Outwards, to halfway between the middle's strokes and the calmest row.
  const auto reach = [&](const auto& from, const auto& to) {
    const float least = (middle[6] + *std::min_element(from + kSurelyInside, to)) / 2;
    return static_cast<double>(
        std::find_if(from + kSurelyInside + 1, to, [&](float sum) { return sum <= least; }) - from);
  };
  const double above = reach(profile.rbegin() + kMiddle, profile.rend());
  const double below = reach(profile.begin() + kMiddle, profile.end());
  const double row = height / kStrip.height;
  const Point direction = along + fall * row * core.normal();
  return {core.centre + (below - above) / 2 * row * core.normal(),
          1 / length_of(direction) * direction, core.length, (above + below) * row};
}

}  // namespace inspan
