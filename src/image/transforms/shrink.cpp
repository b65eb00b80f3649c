#include "image/transforms/shrink.h"

#include <algorithm>

#include "image/synthetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/transforms/shrink.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// These loops are left to the compiler, which vectorises them for each target.
HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

void halve(const std::uint8_t* upper, const std::uint8_t* lower, std::size_t width,
           std::uint8_t* HWY_RESTRICT to) {
  for (std::size_t x = 0; x < width; ++x) {
    to[x] = static_cast<std::uint8_t>(
        (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2);
  }
}

template <std::size_t kChannels>
void sum_across(const std::uint16_t* columns, std::size_t side, std::size_t width,
                std::uint8_t* HWY_RESTRICT to) {
  // Exact for sums below 2^24 and areas up to 2^16.
  const std::uint64_t reciprocal = (std::uint64_t{1} << 40U) / (side * side) + 1;
  for (std::size_t x = 0; x < width; ++x) {
    std::array<std::uint64_t, kChannels> sums;
    sums.fill(side * side / 2);
    for (std::size_t step = 0; step < side; ++step) {
      for (std::uint64_t& sum : sums) sum += *columns++;
    }
    for (const std::uint64_t sum : sums) *to++ = static_cast<std::uint8_t>(sum * reciprocal >> 40U);
  }
}

void shrink_rows(const Array& image, std::size_t side, Range rows, std::uint8_t* result) {
  const ImageSize size = image_size(image.shape());
  const std::size_t samples = size.width * size.channels;
  const std::size_t width = size.width / side;
  Buffer<std::uint16_t> buffer(samples);
  std::uint16_t* HWY_RESTRICT columns = buffer.data();
  for (std::size_t y = rows.begin; y < rows.end; ++y) {
    const std::uint8_t* band = &image.values<std::uint8_t>()[y * side * samples];
    std::uint8_t* to = result + y * width * size.channels;
    if (side == 2 && size.channels == 1) {
      halve(band, band + samples, width, to);
      continue;
    }
    std::copy_n(band, samples, columns);
    for (std::size_t down = 1; down < side; ++down) {
      for (std::size_t at = 0; at < samples; ++at) columns[at] += band[down * samples + at];
    }
    (size.channels == 1 ? sum_across<1> : sum_across<3>)(columns, side, width, to);
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

RowTasks known_shrinkings();

RowStage shrinking(const Array& image, std::size_t side) {
  const ImageSize from = image_size(image.shape());
  const ImageSize to{from.width / side, from.height / side, from.channels};

  return {.name = "shrink",
          .kernel = shrink_kernel(),
          .known_answers = known_shrinkings,
          .shape = to.shape(),
          .seconds_per_element = 0.15e-9 * static_cast<double>(side * side),
          .whole = {image},
          .numbers = {word(from.width * from.channels), word(to.width * to.channels),
                      word(to.channels), word(side)},
          .on_cpu = [=](Range rows, std::uint8_t* result, SimdTarget simd) {
            INSPAN_SIMD_TABLE(shrink_rows)[simd](image, side, rows, result);
          }};
}

RowTasks known_shrinkings() {
  return tasks_of(
      {shrinking(noise_image({280, 7, 3}, 1), 3), shrinking(noise_image({9, 5}, 2), 2)});
}

}  // namespace

KernelSource shrink_kernel() {
  return {
      "image/shrink.cl",
#include "image/transforms/shrink.cl.inc"
  };
}

Array downscaled(const Array& image8, std::size_t side, Job& job) {
  return side == 1 ? image8 : run_stage(shrinking(image8, side), job);
}

}  // namespace inspan
#endif
