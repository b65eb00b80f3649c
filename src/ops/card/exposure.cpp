#include "ops/card/exposure.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "image/synthetic.h"

namespace inspan {
namespace {

RowTasks known_exposures();

RowStage exposing(const Array& image8, float gain) {
  Buffer<std::uint8_t> scaled(256);
  for (std::size_t level = 0; level < scaled.size(); ++level) {
    scaled[level] =
        static_cast<std::uint8_t>(std::lround(std::min(gain * static_cast<float>(level), 255.0F)));
  }
  const Array levels = std::move(scaled).into_array({256});
  const std::size_t row = image8.size() / image8.shape()[0];
  return {.name = "expose",
          .kernel = exposure_kernel(),
          .known_answers = known_exposures,
          .shape = image8.shape(),
          .seconds_per_element = 0.4e-9,
          .sliced = {image8},
          .whole = {levels},
          .numbers = {word(row)},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget /*simd*/) {
            const auto table = levels.values<std::uint8_t>();
            std::ranges::transform(
                image8.values<std::uint8_t>().subspan(rows.begin * row, rows.size() * row),
                result + rows.begin * row, [table](std::uint8_t level) { return table[level]; });
          }};
}

RowTasks known_exposures() {
  return tasks_of({exposing(noise_image({90, 2, 3}, 1), 1.2F)});
}

}  // namespace

KernelSource exposure_kernel() {
  return {
      "card/exposure.cl",
#include "ops/card/exposure.cl.inc"
  };
}

Array exposed_alike(const Array& background, const Array& image, Job& job) {
  constexpr std::size_t kStep = 37;
  const auto before = background.values<std::uint8_t>();
  const auto now = image.values<std::uint8_t>();
  std::vector<float> ratios;
  for (std::size_t at = 0; at < now.size(); at += kStep)
    ratios.push_back(static_cast<float>(now[at] + 1) / static_cast<float>(before[at] + 1));
  const auto middle = ratios.begin() + std::ssize(ratios) / 2;
  std::ranges::nth_element(ratios, middle);
  // A card that fills most of the view sets the median itself.
  if (*middle < 0.7F || *middle > 1.4F) return background;
  return run_stage(exposing(background, *middle), job);
}

}  // namespace inspan
