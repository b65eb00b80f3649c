#include "image/edges/channels.h"

#include <algorithm>
#include <array>

#include "image/edges/gradients.h"
#include "image/synthetic.h"

namespace inspan {

namespace {

RowTasks known_channels();

RowStage taking_channel(const Array& rgb, std::size_t channel) {
  const std::size_t width = rgb.shape()[1];
  return {.name = "channel",
          .kernel = channels_kernel(),
          .known_answers = known_channels,
          .shape = {rgb.shape()[0], width},
          .seconds_per_element = 0.3e-9,
          .sliced = {rgb},
          .numbers = {word(width), word(channel)},
          .on_cpu = [=](Range rows, std::uint8_t* plane, SimdTarget /*simd*/) {
            const std::uint8_t* from = &rgb.values<std::uint8_t>()[channel];
            for (std::size_t at = rows.begin * width, end = rows.end * width; at < end; ++at)
              plane[at] = from[3 * at];
          }};
}

RowStage taking_strongest(const std::vector<Array>& ridges) {
  const std::size_t width = ridges[0].shape()[1];
  return {.name = "strongest",
          .kernel = channels_kernel(),
          .known_answers = known_channels,
          .shape = ridges[0].shape(),
          .seconds_per_element = 0.1e-9,
          .sliced = ridges,
          .numbers = {word(width)},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget /*simd*/) {
            std::array<const std::int16_t*, 3> of{};
            std::ranges::transform(ridges, of.begin(), [](const Array& one) {
              return reinterpret_cast<const std::int16_t*>(one.bytes().data());
            });
            auto* strongest = reinterpret_cast<std::int16_t*>(result);
            for (std::size_t at = rows.begin * width, end = rows.end * width; at < end; ++at)
              strongest[at] = std::max(std::max(of[0][at], of[1][at]), of[2][at]);
          }};
}

RowTasks known_channels() {
  const auto ridges = [](std::uint32_t seed) {
    return noise_image({540, 2}, seed).reshape({2, 270, 2});
  };
  return tasks_of({taking_channel(noise_image({270, 2, 3}, 1), 2),
                   taking_strongest({ridges(1), ridges(2), ridges(3)})});
}

}  // namespace

KernelSource channels_kernel() {
  return {
      "image/channels.cl",
#include "image/edges/channels.cl.inc"
  };
}

Array find_colour_ridges(const Array& rgb, Job& job) {
  const Where where = unless_divided(job);
  std::vector<Array> ridges(3);
  for (std::size_t channel = 0; channel < ridges.size(); ++channel) {
    ridges[channel] =
        find_ridges(run_stage(taking_channel(rgb, channel), job, where), job, Where::any_device);
  }
  return run_stage(taking_strongest(ridges), job, where);
}

}  // namespace inspan
