#include "image/overlay.h"

#include <algorithm>
#include <vector>

#include "core/boxes.h"
#include "draw/picture_size.h"
#include "image/grey.h"
#include "image/transforms/filtered_warp.h"

namespace inspan {
namespace {

Box fitted_into(Size size, Size own) {
  const double zoom = std::min(1.0 * size.width / own.width, 1.0 * size.height / own.height);
  // A side that follows from the other was rounded, and is filled all the same.
  const auto side = [&](std::int32_t given, std::int32_t most) {
    const std::int32_t scaled = std::max(1, nearest_pixel(given * zoom));
    return most - scaled <= 2 ? most : scaled;
  };
  const Size inner{side(own.width, size.width), side(own.height, size.height)};
  return {(size.width - inner.width) / 2, (size.height - inner.height) / 2, inner.width,
          inner.height};
}

Canvas canvas_with(const Array& image, Size own, Size size, const Box& area, Job& job) {
  if (size == own) return Canvas(visible(image));
  const double right = own.width - 0.5;
  const double bottom = own.height - 0.5;
  const Size inner{area.width, area.height};
  const Homography to_source =
      Homography::onto({{{-0.5, -0.5}, {right, -0.5}, {right, bottom}, {-0.5, bottom}}}, inner);
  Canvas canvas(size);
  canvas.paste(Canvas(resampled(visible(image), to_source, inner, std::nullopt, job)), area.x,
               area.y);
  return canvas;
}

}  // namespace

Overlay::Overlay(const Array& image, std::optional<Size> wanted, Job& job)
    : own_{bounds_of(image).width, bounds_of(image).height},
      size_(picture_size_for(wanted, own_)),
      area_(fitted_into(size_, own_)),
      canvas(canvas_with(image, own_, size_, area_, job)) {}

Point Overlay::place(Point in_image) const {
  if (size_ == own_) return in_image;
  return {area_.x + (in_image.x + 0.5) * area_.width / own_.width - 0.5,
          area_.y + (in_image.y + 0.5) * area_.height / own_.height - 0.5};
}

Box Overlay::place(const Box& in_image) const {
  const Point first = place(Point{in_image.x - 0.5, in_image.y - 0.5});
  const Point last =
      place(Point{in_image.x + in_image.width - 0.5, in_image.y + in_image.height - 0.5});
  return {nearest_pixel(first.x + 0.5), nearest_pixel(first.y + 0.5),
          std::max(1, nearest_pixel(last.x - first.x)),
          std::max(1, nearest_pixel(last.y - first.y))};
}

void Overlay::draw_outline(std::span<const Point> corners, Colour colour, double weight) {
  std::vector<Point> placed(corners.size());
  std::ranges::transform(corners, placed.begin(), [&](Point corner) { return place(corner); });
  canvas.draw_outline(placed, colour, weight * canvas.default_thickness());
}

}  // namespace inspan
