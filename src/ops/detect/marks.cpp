#include "ops/detect/marks.h"

#include <algorithm>

#include "draw/canvas.h"
#include "image/grey.h"

namespace inspan {

std::vector<Box> boxes_of(const std::vector<Detection>& found) {
  std::vector<Box> boxes(found.size());
  std::ranges::transform(found, boxes.begin(), &Detection::box);
  return boxes;
}

Array with_outlines(const Array& image, const std::vector<Box>& boxes) {
  Canvas canvas(visible(image));
  for (const Box& box : boxes) canvas.draw_box(box, {32, 255, 32}, canvas.default_thickness());
  return std::move(canvas).finish();
}

Array with_blur(const Array& image, const std::vector<Box>& boxes) {
  Canvas canvas(visible(image));
  for (const auto& [x, y, width, height] : boxes) {
    canvas.blur(
        {x - width / 10, y - height / 10, width + width / 10 * 2, height + height / 10 * 2});
  }
  return std::move(canvas).finish();
}

std::vector<Array> crops_of(const Array& image, const std::vector<Box>& boxes) {
  const Array kept = is_16bit(image) ? image : to_8bit(image);
  const ImageSize whole = image_size(kept.shape());
  const std::size_t pixel_bytes = whole.channels * size_of(kept.dtype());
  std::vector<Array> crops;
  crops.reserve(boxes.size());
  for (const Box& box : boxes) {
    const ImageSize size{static_cast<std::size_t>(box.width), static_cast<std::size_t>(box.height),
                         whole.channels};
    const std::size_t first =
        static_cast<std::size_t>(box.y) * whole.width + static_cast<std::size_t>(box.x);
    const std::size_t row = size.width * pixel_bytes;
    std::shared_ptr<void> pixels = acquire_memory(size.height * row);
    for (std::size_t y = 0; y < size.height; ++y)
      std::copy_n(&kept.bytes()[(first + y * whole.width) * pixel_bytes], row,
                  static_cast<std::byte*>(pixels.get()) + y * row);
    crops.emplace_back(kept.dtype(), size.shape(), std::move(pixels));
  }
  return crops;
}

}  // namespace inspan
