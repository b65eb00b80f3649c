#include "image/formats/orientation.h"

#include <algorithm>
#include <cstring>

#include "core/memory/buffer_pool.h"
#include "io/byte_reader.h"

namespace inspan {

unsigned exif_orientation(std::string_view exif) {
  constexpr unsigned kOrientationTag = 0x112;
  constexpr unsigned kLongType = 4;
  constexpr std::size_t kEntryBytes = 12;
  const ByteReader reader{exif, "Exif", exif.starts_with("MM")};
  try {
    const std::size_t directory = reader.number(4, 4);
    for (std::size_t entry = 0; entry < reader.number(directory, 2); ++entry) {
      const std::size_t at = directory + 2 + entry * kEntryBytes;
      if (reader.number(at, 2) != kOrientationTag) continue;
      return reader.number(at + 8, reader.number(at + 2, 2) == kLongType ? 4 : 2);
    }
  } catch (const Error&) {
    return 1;
  }
  return 1;
}

Array upright(const Array& image, unsigned orientation) {
  constexpr std::size_t kBlock = 64;  // Turning reads down columns, so it goes block by block.
  if (orientation < 2 || orientation > 8) return image;
  const bool swaps_axes = orientation >= 5;
  const bool reads_leftwards = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reads_upwards =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const std::size_t height = image.shape()[0];
  const std::size_t width = image.shape()[1];
  const std::size_t pixel_bytes = image.bytes().size() / (width * height);

  Shape shape = image.shape();
  if (swaps_axes) std::swap(shape[0], shape[1]);
  std::shared_ptr<void> memory = acquire_memory(image.bytes().size());
  auto* to = static_cast<std::byte*>(memory.get());
  const std::byte* from = image.bytes().data();
  for (std::size_t left = 0; left < shape[1]; left += kBlock) {
    for (std::size_t y = 0; y < shape[0]; ++y) {
      for (std::size_t x = left; x < std::min(left + kBlock, shape[1]); ++x) {
        const std::size_t column = swaps_axes ? y : x;
        const std::size_t row = swaps_axes ? x : y;
        const std::size_t source = (reads_upwards ? height - 1 - row : row) * width +
                                   (reads_leftwards ? width - 1 - column : column);
        std::memcpy(to + (y * shape[1] + x) * pixel_bytes, from + source * pixel_bytes,
                    pixel_bytes);
      }
    }
  }
  return {image.dtype(), std::move(shape), std::move(memory)};
}

}  // namespace inspan
