#include "image/filters/deep_gaussian.h"

#include <cmath>
#include <numeric>
#include <vector>

#include "core/elements.h"
#include "core/memory/buffer.h"
#include "image/pixels.h"

namespace inspan {

namespace {

std::vector<double> bell_for(double sigma) {
  const auto radius = static_cast<std::size_t>(std::lrint(8 * sigma + 1)) / 2;
  std::vector<double> weights(2 * radius + 1);
  for (std::size_t tap = 0; tap < weights.size(); ++tap)
    weights[tap] = std::exp(
        -std::pow((static_cast<double>(tap) - static_cast<double>(radius)) / sigma, 2) / 2);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

/// The place `at - radius`, reflected about the outer pixels' centres.
std::size_t reflected(std::size_t at, std::size_t radius, std::size_t extent) {
  if (extent == 1) return 0;
  const std::size_t turn = (at > radius ? at - radius : radius - at) % (2 * extent - 2);
  return turn < extent ? turn : 2 * extent - 2 - turn;
}

template <class T>
void add_weighted(std::span<double> sums, const T* values, double weight) {
  for (std::size_t at = 0; at < sums.size(); ++at)
    sums[at] += weight * static_cast<double>(values[at]);
}

}  // namespace

Array deep_gaussian_blur(const Array& image, double sigma, Job& job) {
  const ProfileScope scope(job.profiler(), "blur");
  const ImageSize size = image_size(image.shape());
  const std::vector<double> weights = bell_for(sigma);
  const std::size_t radius = weights.size() / 2;
  const std::size_t row = size.width * size.channels;
  job.note_host_work();
  return visit_elements(image, [&](auto samples) {
    using T = typename decltype(samples)::value_type;
    Buffer<T> result(samples.size());
    job.parallel_for(size.height, 8, [&](Range rows) {
      std::vector<double> padded(row + 2 * radius * size.channels);
      const std::span<double> middle = std::span(padded).subspan(radius * size.channels, row);
      std::vector<double> sums(row);
      for (std::size_t y = rows.begin; y < rows.end; ++y) {
        std::ranges::fill(middle, 0);
        for (std::size_t tap = 0; tap < weights.size(); ++tap)
          add_weighted(middle, &samples[reflected(y + tap, radius, size.height) * row],
                       weights[tap]);
        for (std::size_t x = 0; x < radius; ++x) {
          for (const std::size_t outer : {x, x + radius + size.width})
            std::copy_n(&middle[reflected(outer, radius, size.width) * size.channels],
                        size.channels, &padded[outer * size.channels]);
        }
        std::ranges::fill(sums, 0);
        for (std::size_t tap = 0; tap < weights.size(); ++tap)
          add_weighted(std::span(sums), &padded[tap * size.channels], weights[tap]);
        std::ranges::transform(sums, &result[y * row], nearest_sample<T>);
      }
    });
    return std::move(result).into_array(image.shape());
  });
}

}  // namespace inspan
