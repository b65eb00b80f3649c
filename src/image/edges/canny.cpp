#include "image/edges/canny.h"

#include <algorithm>
#include <span>
#include <vector>

#include "image/edges/gradients.h"
#include "image/edges/hysteresis.h"
#include "image/edges/strengths.h"
#include "image/edges/tracing.h"

namespace inspan {
namespace {

/// About a step of four grey levels: below it lie sensor noise and compression ripples.
constexpr std::int64_t kMinHighThreshold = 12;
/// Starting below the split keeps the outlines in a photograph's shaded parts.
constexpr double kShareOfSplit = 0.75;

/// Otsu's threshold on the ridges' strengths parts texture from outlines, at any exposure.
std::int64_t automatic_high(const std::vector<std::int64_t>& counts) {
  const auto count_of = [&](std::size_t level) { return static_cast<double>(counts[level]); };
  double total = 0;
  double total_sum = 0;
  for (std::size_t level = 1; level < counts.size(); ++level) {
    total += count_of(level);
    total_sum += count_of(level) * static_cast<double>(level);
  }
  double weak = 0;
  double weak_sum = 0;
  double best_spread = 0;
  double best = 0;
  for (std::size_t level = 1; level < counts.size(); ++level) {
    weak += count_of(level);
    weak_sum += count_of(level) * static_cast<double>(level);
    if (weak == 0 || weak == total) continue;
    const double strong_mean = (total_sum - weak_sum) / (total - weak);
    const double gap = strong_mean - weak_sum / weak;
    const double spread = weak * (total - weak) * gap * gap;
    if (spread <= best_spread) continue;
    best_spread = spread;
    // In a clean drawing all ridges are strong, and the split would fall among them.
    best = std::min(kShareOfSplit * static_cast<double>(level), strong_mean / 2);
  }
  return std::max(kMinHighThreshold, static_cast<std::int64_t>(best));
}

std::span<const std::int16_t> strengths_in(const Array& bytes) {
  return {reinterpret_cast<const std::int16_t*>(bytes.bytes().data()),
          bytes.size() / sizeof(std::int16_t)};
}

}  // namespace

Array canny(const Array& grey, std::optional<std::int64_t> low, std::optional<std::int64_t> high,
            Job& job, Where where) {
  const ProfileScope scope(job.profiler(), "canny");
  const Array ridges = [&] {
    const ProfileScope gradients(job.profiler(), "gradients");
    return find_ridges(grey, job, where);
  }();
  if (where == Where::any_device) where = unless_divided(job);
  if (!high) high = low ? 2 * *low : automatic_high(count_strengths(ridges, job, where));
  return trace_edges(ridges, static_cast<std::int16_t>(low.value_or(*high / 2)),
                     static_cast<std::int16_t>(*high), job, where);
}

Array colour_canny(const Array& image8, std::int16_t low, std::int16_t high, Job& job) {
  if (image8.ndim() == 2) return canny(image8, low, high, job, Where::any_device);
  const ProfileScope scope(job.profiler(), "canny");
  const std::size_t width = image8.shape()[1];
  Buffer<std::int16_t> strongest(image8.size() / 3, 0);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    Buffer<std::uint8_t> plane(strongest.size());
    const std::uint8_t* from = &image8.values<std::uint8_t>()[channel];
    for (std::size_t at = 0; std::uint8_t& level : plane.span()) level = from[3 * at++];
    const Array bytes = find_ridges(std::move(plane).into_array({image8.shape()[0], width}), job,
                                    Where::any_device);
    std::ranges::transform(
        strengths_in(bytes), strongest.span(), strongest.data(),
        [](std::int16_t one, std::int16_t other) { return std::max(one, other); });
  }
  return hysteresis(strongest.span(), width, low, high, job);
}

}  // namespace inspan
