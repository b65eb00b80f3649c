#include "image/cascade/pyramid.h"

#include <algorithm>
#include <cmath>

// Which products are float and which double decides roundings, and so follows OpenCV.

namespace inspan {
namespace {

template <class Real>
Size scaled(Size size, Real factor) {
  return {static_cast<std::int32_t>(std::lrint(static_cast<Real>(size.width) * factor)),
          static_cast<std::int32_t>(std::lrint(static_cast<Real>(size.height) * factor))};
}

bool fits(Size inner, Size outer) {
  return inner.width <= outer.width && inner.height <= outer.height;
}

std::vector<float> scales_for(Size image, Size window, const ScaleChoice& choice) {
  std::vector<float> all;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): OpenCV's scales are rounded so.
  for (double factor = 1; fits(scaled(window, factor), image); factor *= choice.factor) {
    all.push_back(static_cast<float>(factor));
  }
  const Size most = choice.most.width == 0 || choice.most.height == 0 ? image : choice.most;
  std::vector<float> kept;
  std::ranges::copy_if(all, std::back_inserter(kept), [&](float scale) {
    return fits(choice.least, scaled(window, scale)) && fits(scaled(window, scale), most);
  });
  if (!kept.empty() || all.empty()) return kept;
  return {std::ranges::min(all, {}, [&](float scale) {
    const Size size = scaled(window, scale);
    const std::int64_t across = size.width - choice.least.width;
    const std::int64_t down = size.height - choice.least.height;
    return across * across + down * down;
  })};
}

std::size_t downscaled(std::int32_t side, float scale) {
  return static_cast<std::size_t>(std::lrint(static_cast<float>(side) / scale));
}

std::size_t places(std::size_t pixels, std::int32_t side) {
  return pixels + 1 - std::min(pixels + 1, static_cast<std::size_t>(side));
}

}  // namespace

Pyramid::Pyramid(Size image, Size window, const ScaleChoice& choice)
    : image_(image), window_(window) {
  std::size_t stripes = 0;
  for (const float scale : scales_for(image, window, choice)) {
    Level level;
    level.scale = scale;
    level.step = scale < 2 ? 2 : 1;
    const std::size_t width = downscaled(image.width, scale);
    const std::size_t height = downscaled(image.height, scale);
    const std::size_t across = places(width, window.width);
    const std::size_t down = places(height, window.height);
    if (across == 0 || down == 0) continue;
    // OpenCV deals the rows out in stripes, and its rounding can leave the last row out.
    if (stripes == 0) stripes = ceil_div(across, 32);
    const std::size_t dealt =
        stripes * std::max<std::size_t>(1, ceil_div(down / level.step, stripes));
    level.rows = std::min(dealt, ceil_div(down, level.step));
    level.columns = ceil_div(across, level.step);
    level.windows_before = windows_;
    level.across = taps_for(static_cast<std::size_t>(image.width), width);
    level.down = taps_for(static_cast<std::size_t>(image.height), height);
    windows_ += level.rows * level.columns;
    levels_.push_back(std::move(level));
  }
}

std::vector<Band> Pyramid::bands(Range windows) const {
  std::vector<Band> found;
  for (std::size_t index = 0; index < levels_.size(); ++index) {
    const Level& level = levels_[index];
    const auto rows_before = [&](std::size_t window) {
      const std::size_t inside = window - std::min(window, level.windows_before);
      return std::min(level.rows, ceil_div(inside, level.columns));
    };
    const Range rows{rows_before(windows.begin), rows_before(windows.end)};
    if (!rows.empty()) found.push_back({index, rows});
  }
  return found;
}

Box Pyramid::box_at(Place place) const {
  const Level& level = levels_[place.level];
  const auto step = static_cast<std::int32_t>(level.step);
  const Size corner = scaled({place.column * step, place.row * step}, level.scale);
  const Size size = scaled(window_, level.scale);
  return {corner.width, corner.height, size.width, size.height};
}

}  // namespace inspan
