#include "image/overlay.h"

#include <algorithm>
#include <vector>

#include "core/boxes.h"
#include "draw/chart.h"
#include "draw/picture_size.h"
#include "image/grey.h"
#include "image/transforms/filtered_warp.h"

namespace inspan {
namespace {

Box fitted_into(const Box& room, Size own) {
  const double zoom = std::min(1.0 * room.width / own.width, 1.0 * room.height / own.height);
  // A side that follows from the other was rounded, and is filled all the same.
  const auto side = [&](std::int32_t given, std::int32_t most) {
    const std::int32_t scaled = std::max(1, nearest_pixel(given * zoom));
    return most - scaled <= 2 ? most : scaled;
  };
  const Size inner{side(own.width, room.width), side(own.height, room.height)};
  return {room.x + (room.width - inner.width) / 2, room.y + (room.height - inner.height) / 2,
          inner.width, inner.height};
}

/// Each of these gives the canvas, and sets the image's `area` in it.
Canvas sheet_with_axes(Size own, Size wanted, Box& area) {
  constexpr double kUsualSide = 900;
  constexpr double kLeastUsualSide = 200;
  constexpr Size kSurroundings = {100, 82};
  const auto usual = [&](std::int32_t side) {
    return nearest_pixel(
        std::max(kLeastUsualSide, kUsualSide * side / std::max(own.width, own.height)));
  };
  Chart chart(wanted,
              {usual(own.width) + kSurroundings.width, usual(own.height) + kSurroundings.height});
  const Chart::Scale across{-0.5, own.width - 0.5, "x (pixels)", true};
  const Chart::Scale down{own.height - 0.5, -0.5, "y (pixels)", true};
  area = fitted_into(chart.area_in(chart.room(), across, down), own);
  chart.draw_axes(area, across, down);
  return std::move(chart.canvas);
}

Canvas bare_sheet(Size own, Size wanted, Box& area) {
  const Size size = picture_size_for(wanted, own);
  area = fitted_into({0, 0, size.width, size.height}, own);
  return Canvas(size);
}

Canvas canvas_with(const Array& image, Size own, Size wanted, Overlay::Of kind, Box& area,
                   Job& job) {
  if (wanted == Size()) return Canvas(visible(image));
  Canvas canvas = (kind == Overlay::Of::still ? sheet_with_axes : bare_sheet)(own, wanted, area);
  const double right = own.width - 0.5;
  const double bottom = own.height - 0.5;
  const Size inner{area.width, area.height};
  const Homography to_source =
      Homography::onto({{{-0.5, -0.5}, {right, -0.5}, {right, bottom}, {-0.5, bottom}}}, inner);
  canvas.paste(Canvas(resampled(visible(image), to_source, inner, std::nullopt, job)), area.x,
               area.y);
  return canvas;
}

}  // namespace

Overlay::Overlay(const Array& image, std::optional<Size> wanted, Job& job, Of kind)
    : own_{bounds_of(image).width, bounds_of(image).height},
      area_(bounds_of(image)),
      canvas(canvas_with(image, own_, wanted.value_or(Size()), kind, area_, job)) {}

Point Overlay::place(Point in_image) const {
  if (canvas.size() == own_ && Size{area_.width, area_.height} == own_) return in_image;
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
