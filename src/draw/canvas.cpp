#include "draw/canvas.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/boxes.h"

namespace inspan {
namespace {

/// The whole numbers from `low` to `high` that are below `limit`.
Range covered(double low, double high, std::size_t limit) {
  const auto clip = [&](double value) {
    return static_cast<std::size_t>(std::clamp(value, 0.0, static_cast<double>(limit)));
  };
  return {clip(std::ceil(low)), clip(std::floor(high) + 1)};
}

}  // namespace

Canvas::Canvas(Size size)
    : width_(static_cast<std::size_t>(size.width)),
      height_(static_cast<std::size_t>(size.height)),
      rgb_(3 * width_ * height_, 255) {}

Canvas::Canvas(const Array& image8)
    : width_(image8.shape()[1]), height_(image8.shape()[0]), rgb_(3 * width_ * height_) {
  const auto samples = image8.values<std::uint8_t>();
  if (samples.size() == rgb_.size()) {
    std::ranges::copy(samples, rgb_.data());
  } else {
    for (std::size_t pixel = 0; pixel < samples.size(); ++pixel) {
      std::fill_n(&rgb_[3 * pixel], 3, samples[pixel]);
    }
  }
}

double Canvas::default_thickness() const {
  return std::max(1.0, std::sqrt(static_cast<double>(width_ * height_)) / 450);
}

void Canvas::blend(std::int32_t x, std::int32_t y, Colour colour, double cover) {
  if (cover <= 0 || static_cast<std::size_t>(x) >= width_ || static_cast<std::size_t>(y) >= height_)
    return;
  std::uint8_t* pixel = pixel_at(x, y);
  std::ranges::copy(mixed({pixel[0], pixel[1], pixel[2]}, colour, std::min(cover, 1.0)), pixel);
}

void Canvas::draw_line(Point from, Point to, Colour colour, double thickness) {
  // Walks along the longer axis, which is called x from here on.
  const bool is_steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (is_steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  const double slope = to.x == from.x ? 0 : (to.y - from.y) / (to.x - from.x);
  const double reach = thickness / 2 * std::hypot(1.0, slope) + 0.5;
  const Range along = covered(std::min(from.x, to.x) - 0.5, std::max(from.x, to.x) + 0.5,
                              is_steep ? height_ : width_);
  for (std::size_t x = along.begin; x < along.end; ++x) {
    const double centre = from.y + slope * (static_cast<double>(x) - from.x);
    const Range across = covered(centre - reach, centre + reach, is_steep ? width_ : height_);
    for (std::size_t y = across.begin; y < across.end; ++y) {
      blend(static_cast<std::int32_t>(is_steep ? y : x),
            static_cast<std::int32_t>(is_steep ? x : y), colour,
            reach - std::abs(static_cast<double>(y) - centre));
    }
  }
}

Box Canvas::clipped(const Box& box) const {
  return intersection(box, {0, 0, size().width, size().height});
}

void Canvas::draw_outline(std::span<const Point> corners, Colour colour, double thickness) {
  for (std::size_t at = 0; at < corners.size(); ++at)
    draw_line(corners[at], corners[(at + 1) % corners.size()], colour, thickness);
}

void Canvas::fill(const Box& box, Colour colour) {
  const Box part = clipped(box);
  for (std::int32_t y = part.y; y < part.y + part.height; ++y) {
    for (std::int32_t x = part.x; x < part.x + part.width; ++x) {
      std::ranges::copy(colour, pixel_at(x, y));
    }
  }
}

void Canvas::paste(const Canvas& other, std::int32_t x, std::int32_t y) {
  for (std::size_t row = 0; row < other.height_; ++row) {
    std::copy_n(other.rgb_.data() + 3 * row * other.width_, 3 * other.width_,
                pixel_at(x, y + static_cast<std::int32_t>(row)));
  }
}

void Canvas::fill_disc(Point centre, double radius, Colour colour) {
  const std::int32_t reach = nearest_pixel(radius + 1);
  const Box part = clipped({nearest_pixel(centre.x) - reach, nearest_pixel(centre.y) - reach,
                            2 * reach + 1, 2 * reach + 1});
  for (std::int32_t y = part.y; y < part.y + part.height; ++y) {
    for (std::int32_t x = part.x; x < part.x + part.width; ++x)
      blend(x, y, colour, radius + 0.5 - std::hypot(x - centre.x, y - centre.y));
  }
}

void Canvas::fill_convex(std::span<const Point> corners, Colour colour) {
  Box bounds{nearest_pixel(corners[0].x), nearest_pixel(corners[0].y), 1, 1};
  for (const auto& [x, y] : corners)
    bounds = union_of(bounds, {nearest_pixel(x) - 1, nearest_pixel(y) - 1, 3, 3});
  const Box part = clipped(bounds);
  for (std::int32_t y = part.y; y < part.y + part.height; ++y) {
    for (std::int32_t x = part.x; x < part.x + part.width; ++x) {
      // Inside, the pixel lies on the same hand of every side.
      double least = HUGE_VAL;
      double most = -HUGE_VAL;
      for (std::size_t at = 0; at < corners.size(); ++at) {
        const Point from = corners[at];
        const Point to = corners[(at + 1) % corners.size()];
        const double beside = ((to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)) /
                              std::hypot(to.x - from.x, to.y - from.y);
        least = std::min(least, beside);
        most = std::max(most, beside);
      }
      blend(x, y, colour, std::max(least, -most) + 0.5);
    }
  }
}

void Canvas::draw_box(const Box& box, Colour colour, double thickness) {
  const auto [x, y, width, height] = box;
  const auto pen = std::min({static_cast<std::int32_t>(std::ceil(thickness)), width, height});
  for (const Box& side : {Box{x, y, width, pen}, Box{x, y + height - pen, width, pen},
                          Box{x, y, pen, height}, Box{x + width - pen, y, pen, height}}) {
    fill(side, colour);
  }
}

/// Only these are kept of what is hidden. Unlike a convolution, that cannot be undone.
struct Canvas::CellMeans {
  std::array<double, 4>& operator()(std::int32_t column, std::int32_t row) {
    const std::int32_t index = std::min(row, rows - 1) * columns + std::min(column, columns - 1);
    return cells[static_cast<std::size_t>(index)];
  }

  std::int32_t columns;
  std::int32_t rows;
  std::vector<std::array<double, 4>> cells{};  ///< RGB, then the count.
};

Canvas::CellMeans Canvas::means_in(const Box& part, std::int32_t most_cells) {
  CellMeans cell{std::clamp(part.width / 4, 1, most_cells),
                 std::clamp(part.height / 4, 1, most_cells)};
  cell.cells.resize(static_cast<std::size_t>(cell.columns) * static_cast<std::size_t>(cell.rows));
  for (std::int32_t y = 0; y < part.height; ++y) {
    for (std::int32_t x = 0; x < part.width; ++x) {
      auto& sums = cell(x * cell.columns / part.width, y * cell.rows / part.height);
      const std::uint8_t* pixel = pixel_at(part.x + x, part.y + y);
      for (std::size_t channel = 0; channel < 3; ++channel) sums[channel] += pixel[channel];
      ++sums[3];
    }
  }
  for (auto& sums : cell.cells) {
    for (std::size_t channel = 0; channel < 3; ++channel) sums[channel] /= std::max(sums[3], 1.0);
  }
  return cell;
}

void Canvas::mosaic(const Box& box) {
  const Box part = clipped(box);
  if (is_empty(part)) return;
  CellMeans cell = means_in(part, 5);
  for (std::int32_t y = 0; y < part.height; ++y) {
    for (std::int32_t x = 0; x < part.width; ++x) {
      const auto& mean = cell(x * cell.columns / part.width, y * cell.rows / part.height);
      std::transform(mean.begin(), mean.begin() + 3, pixel_at(part.x + x, part.y + y),
                     [](double level) { return static_cast<std::uint8_t>(level); });
    }
  }
}

void Canvas::blur(const Box& box) {
  const Box part = clipped(box);
  if (is_empty(part)) return;
  CellMeans cell = means_in(part, 4);
  const std::int32_t columns = cell.columns;
  const std::int32_t rows = cell.rows;
  for (std::int32_t y = 0; y < part.height; ++y) {
    const double down = std::max((y + 0.5) * rows / part.height - 0.5, 0.0);
    const auto row = static_cast<std::int32_t>(down);
    for (std::int32_t x = 0; x < part.width; ++x) {
      const double across = std::max((x + 0.5) * columns / part.width - 0.5, 0.0);
      const auto column = static_cast<std::int32_t>(across);
      std::uint8_t* pixel = pixel_at(part.x + x, part.y + y);
      for (std::size_t channel = 0; channel < 3; ++channel) {
        const auto along = [&](std::int32_t line) {
          const double left = cell(column, line)[channel];
          return left + (across - column) * (cell(column + 1, line)[channel] - left);
        };
        pixel[channel] =
            static_cast<std::uint8_t>(along(row) + (down - row) * (along(row + 1) - along(row)));
      }
    }
  }
}

Array Canvas::finish() && {
  return std::move(rgb_).into_array({height_, width_, 3});
}

}  // namespace inspan
