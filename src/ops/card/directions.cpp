#include "ops/card/directions.h"

#include <algorithm>

namespace inspan {
namespace {

constexpr int kAcceptedDegrees = 20;  // Either way, when a line is followed.

/// To within a degree.
inline int degrees_of(int dx, int dy) {
  const int across = std::abs(dx);
  const int down = std::abs(dy);
  const float ratio =
      static_cast<float>(std::min(across, down)) / static_cast<float>(std::max({across, down, 1}));
  const int octant = (static_cast<int>(ratio * (121.28F - 31.28F * ratio)) + 1) / 2;
  const int quadrant = std::abs(90 * static_cast<int>(down > across) - octant);
  return std::abs(kAngles * static_cast<int>((dx ^ dy) < 0) - quadrant) % kAngles;
}

/// In the steepest channel. Scharr's weights keep directions truer than Sobel's.
int direction_at(const std::uint8_t* pixel, int channels, int stride) {
  std::array<int, 3> across{};
  std::array<int, 3> down{};
  int steepest = 0;  // Times 4, with the channel in the low bits.
  for (int channel = 0; channel < channels; ++channel) {
    const auto slope = [sample = pixel + channel](int step, int aside) {
      const auto rise = [&](int from) { return sample[from + step] - sample[from - step]; };
      return 10 * rise(0) + 3 * (rise(-aside) + rise(aside));
    };
    const int dx = across[static_cast<std::size_t>(channel)] = slope(channels, stride);
    const int dy = down[static_cast<std::size_t>(channel)] = slope(stride, channels);
    steepest = std::max(steepest, 4 * (dx * dx + dy * dy) + channel);
  }
  const auto chosen = static_cast<std::size_t>(steepest % 4);
  return degrees_of(across[chosen], down[chosen]);
}

}  // namespace

EdgeDirections::EdgeDirections(const Array& edges, const Array& smooth, Job& job)
    : width_(static_cast<int>(edges.shape()[1])),
      height_(static_cast<int>(edges.shape()[0])),
      map_(edges.size(), kNoEdge) {
  const int channels = smooth.ndim() == 2 ? 1 : 3;
  const std::uint8_t* is_edge = edges.values<std::uint8_t>().data();
  const std::uint8_t* samples = smooth.values<std::uint8_t>().data();
  std::vector<std::vector<int>> by_row(edges.shape()[0] - 2);
  job.parallel_for(by_row.size(), 16, [&](Range rows) {
    std::vector<int> listed(edges.shape()[1]);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const int first = static_cast<int>(row + 1) * width_;
      auto end = listed.begin();
      for (int x = 1, last = width_ - 1; x < last; ++x) {
        *end = x;
        end += is_edge[first + x] & 1;
      }
      by_row[row].assign(listed.begin(), end);
      for (const int x : by_row[row]) {
        map_.data()[first + x] = static_cast<std::uint8_t>(
            direction_at(samples + (first + x) * channels, channels, width_ * channels));
      }
    }
  });
  for (int y = 1; const std::vector<int>& row : by_row) {
    for (const int x : row)
      by_angle_[map_.data()[y * width_ + x]].push_back(
          {static_cast<float>(x), static_cast<float>(y)});
    ++y;
  }
}

std::vector<int> EdgeDirections::follow(Line& line, double reach,
                                        const Buffer<std::uint8_t>& map) const {
  double first = -reach;
  double last = reach;
  const auto clip = [&](double place, double step, int extent) {
    const double slope = std::abs(step) < 1e-9 ? 1e-9 : step;
    const double one = (1 - place) / slope;
    const double other = (extent - 2 - place) / slope;
    first = std::max(first, std::min(one, other));
    last = std::min(last, std::max(one, other));
  };
  clip(line.origin.x, line.direction.x, width_);
  clip(line.origin.y, line.direction.y, height_);
  if (first > last) return {};
  line.origin = line.at(first);

  const auto fixed = [](double value) { return static_cast<int>(65536 * value); };
  const int right = fixed(line.direction.x);
  const int down = fixed(line.direction.y);
  const int angle = degrees_of(-down, right);
  std::array<std::int8_t, 256> mismatch{};  // All bits, or none.
  mismatch.fill(-1);
  for (int turn = -kAcceptedDegrees; turn <= kAcceptedDegrees; ++turn)
    mismatch.at(static_cast<std::size_t>((angle + turn + kAngles) % kAngles)) = 0;

  const int width = width_;
  const int aside = std::abs(right) > std::abs(down) ? width : 1;
  const auto matching = [&mismatch, directions = map.data()](int pixel) {
    return pixel | mismatch[directions[pixel]];
  };
  std::vector<int> pixels(static_cast<std::size_t>(last - first) + 1);
  int x = fixed(line.origin.x + 0.5);
  int y = fixed(line.origin.y + 0.5);
  for (int& pixel : pixels) {
    const int own = (y >> 16) * width + (x >> 16);
    const int beside = std::max(matching(own - aside), matching(own + aside));
    const int on_line = matching(own);
    pixel = on_line & (beside | ~(on_line >> 31));
    x += right;
    y += down;
  }
  return pixels;
}

}  // namespace inspan
