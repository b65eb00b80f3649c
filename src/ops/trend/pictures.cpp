#include "ops/trend/pictures.h"

#include <fmt/format.h>

#include <algorithm>

#include "draw/font.h"

namespace inspan {
namespace {

constexpr std::int32_t kSide = 400;
constexpr std::int32_t kMargin = 16;
constexpr std::int32_t kCaption = 56;
constexpr std::int32_t kViewHeight = 300;
constexpr std::size_t kMaxInRow = 6;
constexpr double kRelief = 0.25;  // The heights' range, drawn as this share of a side.

/// Heights from 0 to 1, or NaN, on square pixels.
class Relief {
 public:
  Relief(const Model& model, Interval heights, bool is_y_down, Job& job) {
    const double squeeze = model.units.plane == Units::Plane::degrees
                               ? std::cos(model.y.origin() / 57.29577951308232)
                               : 1;
    const double ratio = std::clamp(model.x.scale() * squeeze / model.y.scale(), 0.2, 5.0);
    width = static_cast<std::int32_t>(kSide * std::min(ratio, 1.0));
    height = static_cast<std::int32_t>(kSide / std::max(ratio, 1.0));
    const double across = (model.x.high - model.x.low) / width;
    const double down = (model.y.high - model.y.low) / (is_y_down ? height : -height);
    const Grid grid{static_cast<std::size_t>(height),
                    static_cast<std::size_t>(width),
                    {{model.x.low, across, 0, is_y_down ? model.y.low : model.y.high, 0, down}}};
    const Array values = heights_on(model, grid)->read_rows({0, grid.rows}, job);
    Interval range = heights;
    if (range.low > range.high) {
      const auto [low, high] = std::ranges::minmax(values.values<double>());
      range = {low, high};
    }
    // Between points a surface of high degree may swing far beyond the data.
    for (const double value : values.values<double>()) {
      levels_.push_back(std::isnan(value)
                            ? value
                            : std::clamp((value - range.low) / range.scale() / 2, 0.0, 1.0));
    }
  }

  [[nodiscard]] double at(std::int32_t x, std::int32_t y) const {
    return levels_[static_cast<std::size_t>(std::clamp(y, 0, height - 1)) *
                       static_cast<std::size_t>(width) +
                   static_cast<std::size_t>(std::clamp(x, 0, width - 1))];
  }

  /// Grey by height; or tinted by height, and lit from the top left.
  [[nodiscard]] Colour colour_at(std::int32_t x, std::int32_t y, bool is_shaded) const {
    const double level = at(x, y);
    const auto byte = [](double value) {
      return static_cast<std::uint8_t>(std::clamp(value, 0.0, 255.0));
    };
    if (!is_shaded) return {byte(235 * level), byte(235 * level), byte(235 * level)};
    const auto rise = [&](double before, double after) {
      return ((std::isnan(after) ? level : after) - (std::isnan(before) ? level : before)) *
             kRelief * kSide / 2;
    };
    const double right = rise(at(x - 1, y), at(x + 1, y));
    const double lower = rise(at(x, y - 1), at(x, y + 1));
    const double light = 0.35 + 0.85 * std::max(0.0, (0.5 * (right + lower) + 0.707) /
                                                         std::hypot(right, lower, 1.0));
    return {byte(light * (90 + 150 * level)), byte(light * (150 + 70 * level)),
            byte(light * (90 + 100 * level * level))};
  }

  std::int32_t width = 0;
  std::int32_t height = 0;

 private:
  std::vector<double> levels_;
};

/// The view draws each pixel as a column on the ground, the furthest first.
void draw(Canvas& canvas, std::int32_t left, std::int32_t top, const Relief& relief,
          bool is_shaded) {
  const std::int32_t view_top = top + kSide + kMargin;
  const double shrink = kSide / (0.866 * relief.width + 0.5 * relief.height);
  for (std::int32_t y = 0; y < relief.height; ++y) {
    for (std::int32_t x = relief.width; x-- > 0;) {
      if (std::isnan(relief.at(x, y))) continue;
      canvas.fill(
          {left + x + (kSide - relief.width) / 2, top + y + (kSide - relief.height) / 2, 1, 1},
          relief.colour_at(x, y, is_shaded));
      const auto across = static_cast<std::int32_t>(shrink * (0.866 * x + 0.5 * y));
      const double depth = std::min(shrink, 0.8) * 0.45 * (0.866 * y + 0.5 * (relief.width - x));
      const auto ground = static_cast<std::int32_t>(kRelief * kSide + depth);
      const auto rise = static_cast<std::int32_t>(kRelief * kSide * relief.at(x, y));
      canvas.fill({left + across, view_top + ground - rise, 2, rise + 3}, {110, 100, 90});
      canvas.fill({left + across, view_top + ground - rise, 2, std::min(rise + 3, 8)},
                  relief.colour_at(x, y, true));
    }
  }
}

}  // namespace

Array picture_of(const std::vector<Fit>& fits, Interval heights, bool is_y_down, bool is_shaded,
                 Job& job) {
  constexpr std::int32_t kPanelWidth = kSide + 2 * kMargin;
  constexpr std::int32_t kPanelHeight = kCaption + kSide + kViewHeight + 2 * kMargin;
  Canvas canvas(Size{static_cast<std::int32_t>(std::min(fits.size(), kMaxInRow)) * kPanelWidth,
                     static_cast<std::int32_t>(ceil_div(fits.size(), kMaxInRow)) * kPanelHeight});
  for (std::size_t at = 0; at < fits.size(); ++at) {
    const std::int32_t left = static_cast<std::int32_t>(at % kMaxInRow) * kPanelWidth + kMargin;
    const std::int32_t top = static_cast<std::int32_t>(at / kMaxInRow) * kPanelHeight;
    const TrendFit& figures = fits[at].figures;
    Font(16).write(canvas, {left + 0.0, top + 17.0},
                   fmt::format("degree {} x {}", figures.degree_x, figures.degree_y), {});
    Font(16).write(canvas, {left + 0.0, top + 39.0}, fmt::format("rms {:.5g}", figures.rms), {});
    draw(canvas, left, top + kCaption, Relief(fits[at].model, heights, is_y_down, job), is_shaded);
  }
  return std::move(canvas).finish();
}

}  // namespace inspan
