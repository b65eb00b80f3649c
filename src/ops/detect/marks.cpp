#include "ops/detect/marks.h"

#include <algorithm>

#include "draw/font.h"
#include "image/grey.h"

namespace inspan {

std::vector<Box> boxes_of(const std::vector<Detection>& found) {
  std::vector<Box> boxes(found.size());
  std::ranges::transform(found, boxes.begin(), &Detection::box);
  return boxes;
}

Array with_outlines(const Array& image, const std::vector<Detection>& found,
                    std::optional<Size> size, Overlay::Of kind, Job& job) {
  constexpr Colour kGreen = {32, 255, 32};
  Overlay overlay(image, size, job, kind);
  Canvas& canvas = overlay.canvas;
  const Font font(11 * canvas.default_thickness());
  for (const Detection& one : found) {
    canvas.draw_box(overlay.place(one.box), kGreen, canvas.default_thickness());
    if (!one.label.empty() && one.label != "face")
      draw_label(canvas, font, overlay.place(one.box), one.label, kGreen);
  }
  return std::move(canvas).finish();
}

Mask::Mask(const DetectParameters& parameters)
    : kind(parameters.mask), margin(parameters.margin.value_or(parameters.model ? 0.2 : 0.1)) {}

Array with_masks(const Array& image, const std::vector<Box>& boxes, const Mask& mask) {
  Canvas canvas(visible(image));
  for (const auto& [x, y, width, height] : boxes) {
    const auto beside = static_cast<std::int32_t>(width * mask.margin + 1e-9);
    const auto above = static_cast<std::int32_t>(height * mask.margin + 1e-9);
    const Box wide{x - beside, y - above, width + 2 * beside, height + 2 * above};
    if (mask.kind == "blur") canvas.blur(wide);
    if (mask.kind == "mosaic") canvas.mosaic(wide);
    if (mask.kind == "solid") canvas.fill(wide, {0, 0, 0});
  }
  return std::move(canvas).finish();
}

std::vector<Array> crops_of(const Array& image, const std::vector<Box>& boxes) {
  const Array kept = is_16bit(image) ? image : to_8bit(image);
  std::vector<Array> crops(boxes.size());
  std::ranges::transform(boxes, crops.begin(), [&](const Box& box) { return cropped(kept, box); });
  return crops;
}

}  // namespace inspan
