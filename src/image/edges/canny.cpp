#include "image/edges/canny.h"

#include <algorithm>
#include <vector>

#include "image/edges/channels.h"
#include "image/edges/gradients.h"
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
  return trace_edges(find_colour_ridges(image8, job), low, high, job, unless_divided(job));
}

}  // namespace inspan
