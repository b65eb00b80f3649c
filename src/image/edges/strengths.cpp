#include "image/edges/strengths.h"

#include <algorithm>
#include <array>

#include "image/edges/gradients.h"
#include "image/synthetic.h"

namespace inspan {

namespace {

constexpr std::size_t kStrengthLevels = kMaxGradient + 1;
constexpr std::size_t kPixelsInPart = std::size_t{1} << 15;

RowTasks known_strengths();

/// A row of the result has the counts of every so-many-th of the rows that are sampled.
RowStage counting_strengths(const Array& ridges) {
  const std::size_t height = ridges.shape()[0];
  const std::size_t width = ridges.shape()[1];
  const std::size_t row_step = std::max<std::size_t>(1, width * height >> 18U) | 1U;
  const std::size_t top = std::min(row_step, height) / 2;
  const std::size_t pixels = ceil_div(height - top, row_step) * width;
  const std::size_t parts =
      std::min(ceil_div(pixels, kPixelsInPart), ceil_div(height - top, row_step));
  return {.name = "strengths",
          .kernel = strengths_kernel(),
          .known_answers = known_strengths,
          .dtype = DType::int32,
          .shape = {parts, kStrengthLevels},
          .seconds_per_element =
              0.5e-9 * static_cast<double>(pixels) / static_cast<double>(parts * kStrengthLevels),
          .whole = {ridges},
          .numbers = {word(width), word(height), word(top), word(row_step), word(parts)},
          .on_cpu = [=](Range some, std::uint8_t* result, SimdTarget /*simd*/) {
            const auto* levels = reinterpret_cast<const std::uint16_t*>(ridges.bytes().data());
            for (std::size_t part = some.begin; part < some.end; ++part) {
              // Most cells are zero, and adding to one counter over and over is slow.
              std::vector<std::array<std::int32_t, 4>> counts(kStrengthLevels);
              for (std::size_t y = top + part * row_step; y < height; y += parts * row_step) {
                const std::span row(levels + y * width, width);
                for (std::size_t x = 0; x < row.size(); ++x) ++counts[row[x]][x % 4];
              }
              counts[0] = {};
              std::ranges::transform(
                  counts, reinterpret_cast<std::int32_t*>(result) + part * kStrengthLevels,
                  [](const auto& four) { return four[0] + four[1] + four[2] + four[3]; });
            }
          }};
}

RowTasks known_strengths() {
  Job on_cpu({.devices = "cpu"});
  return tasks_of({counting_strengths(find_ridges(noise_image({270, 5}, 1), on_cpu, Where::cpu))});
}

}  // namespace

KernelSource strengths_kernel() {
  return {
      "image/strengths.cl",
#include "image/edges/strengths.cl.inc"
  };
}

std::vector<std::int64_t> count_strengths(const Array& ridges, Job& job, Where where) {
  const Array parts = run_stage(counting_strengths(ridges), job, where);
  std::vector<std::int64_t> counts(kStrengthLevels);
  for (auto rest = parts.values<std::int32_t>(); !rest.empty();
       rest = rest.subspan(counts.size())) {
    std::ranges::transform(counts, rest, counts.begin(), std::plus());
  }
  return counts;
}

}  // namespace inspan
