#include "neural/tensor.h"

#include <algorithm>

#include "core/memory/buffer.h"
#include "image/pixels.h"

namespace inspan {
namespace {

using Levels3 = std::array<float, 3>;

/// A bilinear sample stands for two pixels each way.
int samples_along(Point step) {
  constexpr double kMost = 8;
  return static_cast<int>(std::clamp(std::ceil(length_of(step) / 2 + 0.2), 1.0, kMost));
}

class Sampler {
 public:
  explicit Sampler(const Array& image8)
      : pixels_(image8.values<std::uint8_t>().data()),
        size_(image_size(image8.shape())),
        next_channel_(size_.channels == 3 ? 1 : 0),
        last_x_(static_cast<float>(size_.width - 1)),
        last_y_(static_cast<float>(size_.height - 1)) {}

  [[nodiscard]] bool holds(Point place) const {
    return place.x >= 0 && place.y >= 0 && place.x <= last_x_ + 1 && place.y <= last_y_ + 1;
  }

  [[nodiscard]] Levels3 nearest(Point place) const {
    const std::uint8_t* pixel = at(static_cast<int>(std::clamp<double>(place.x, 0, last_x_)),
                                   static_cast<int>(std::clamp<double>(place.y, 0, last_y_)));
    return {static_cast<float>(pixel[0]), static_cast<float>(pixel[next_channel_]),
            static_cast<float>(pixel[2 * next_channel_])};
  }

  void add(Levels3& sums, Point place) const {
    const float x = std::clamp(static_cast<float>(place.x - 0.5), 0.0F, last_x_);
    const float y = std::clamp(static_cast<float>(place.y - 0.5), 0.0F, last_y_);
    const auto left = static_cast<int>(x);
    const auto top = static_cast<int>(y);
    const float right = x - static_cast<float>(left);
    const float below = y - static_cast<float>(top);
    const std::uint8_t* upper = at(left, top);
    const std::uint8_t* lower = below > 0 ? upper + size_.width * size_.channels : upper;
    const std::size_t next = right > 0 ? size_.channels : 0;
    for (std::size_t channel = 0, own = 0; channel < 3; ++channel, own += next_channel_) {
      const auto along = [&](const std::uint8_t* row) {
        return static_cast<float>(row[own]) +
               right * static_cast<float>(row[own + next] - row[own]);
      };
      sums[channel] += along(upper) + below * (along(lower) - along(upper));
    }
  }

 private:
  [[nodiscard]] const std::uint8_t* at(int x, int y) const {
    return pixels_ + (static_cast<std::size_t>(y) * size_.width + static_cast<std::size_t>(x)) *
                         size_.channels;
  }

  const std::uint8_t* pixels_;
  ImageSize size_;
  std::size_t next_channel_;
  float last_x_;
  float last_y_;
};

template <class LevelsAt>
Array filled_tensor(const Sampler& image, const ImageView& view, const PixelFormat& format,
                    const LevelsAt& levels_at) {
  const auto width = static_cast<std::size_t>(view.size.width);
  const auto height = static_cast<std::size_t>(view.size.height);
  Buffer<float> tensor(3 * width * height);
  std::array<float*, 3> planes = {tensor.data(), &tensor[width * height],
                                  &tensor[2 * width * height]};
  if (format.is_bgr) std::swap(planes[0], planes[2]);
  const float fill = format.fill.value_or(0);
  for (std::size_t y = 0; y < height; ++y) {
    Point centre = view.in_image({0.5, static_cast<double>(y) + 0.5});
    for (std::size_t x = 0; x < width; ++x, centre = centre + view.across) {
      const Levels3 levels =
          format.fill && !image.holds(centre) ? Levels3{fill, fill, fill} : levels_at(centre);
      for (std::size_t channel = 0; channel < 3; ++channel)
        planes[channel][y * width + x] = levels[channel] * format.scale + format.offset;
    }
  }
  return std::move(tensor).into_array({1, 3, height, width});
}

}  // namespace

Array tensor_of(const Array& image8, const ImageView& view, const PixelFormat& format) {
  const Sampler image(image8);
  if (view.across == Point{1, 0} && view.down == Point{0, 1} &&
      view.origin == Point{std::floor(view.origin.x), std::floor(view.origin.y)})
    return filled_tensor(image, view, format, [&](Point centre) { return image.nearest(centre); });

  const int columns = samples_along(view.across);
  const int rows = samples_along(view.down);
  std::vector<Point> offsets;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      offsets.push_back(((column + 0.5) / columns - 0.5) * view.across +
                        ((row + 0.5) / rows - 0.5) * view.down);
  }
  const float share = 1 / static_cast<float>(offsets.size());
  return filled_tensor(image, view, format, [&](Point centre) {
    Levels3 sums{};
    for (const Point offset : offsets) image.add(sums, centre + offset);
    return Levels3{sums[0] * share, sums[1] * share, sums[2] * share};
  });
}

}  // namespace inspan
