#include <algorithm>
#include <map>

#include "core/elements.h"
#include "core/memory/buffer.h"
#include "image/grey.h"
#include "image/pixels.h"

namespace inspan {

namespace {

/// Whether their means are within a factor of two.
bool have_like_values(std::span<const Array> images) {
  std::vector<double> means;
  for (const Array& image : images) {
    means.push_back(visit_elements(image, [](auto samples) {
      double sum = 0;
      for (const auto sample : samples) sum += static_cast<double>(sample);
      return sum / static_cast<double>(samples.size());
    }));
  }
  const auto [least, most] = std::ranges::minmax(means);
  return most < 2 * least;
}

Array in_float64(const Array& image) {
  Buffer<double> wide(image.size());
  visit_elements(image, [&](auto samples) {
    std::ranges::transform(samples, wide.data(),
                           [](auto sample) { return static_cast<double>(sample); });
  });
  return std::move(wide).into_array(image.shape());
}

}  // namespace

std::vector<Array> visible_alike(std::vector<Array> images) {
  std::vector<DType> types(images.size());
  std::ranges::transform(images, types.begin(), &Array::dtype);
  // Types have scales of their own, as floats run to 1, unless the values show that it is one.
  if (std::ranges::count(types, types[0]) < std::ssize(types) && have_like_values(images)) {
    for (Array& image : images) image = in_float64(image);
  }
  std::map<DType, Levels> levels;
  for (const Array& image : images) levels[image.dtype()].include(image);
  for (Array& image : images) image = levels[image.dtype()].to_8bit(image);
  const Array first = images[0];
  for (Array& image : images) image = flattened(image, first);
  return images;
}

}  // namespace inspan
