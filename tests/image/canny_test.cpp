#include "image/edges/canny.h"

#include <gtest/gtest.h>

#include "image/grey.h"
#include "support/opencv_arrays.h"

namespace inspan {
namespace {

/// Blobs of several sizes, so that edges run every way and across many rows.
cv::Mat texture(cv::RNG& random, cv::Size size) {
  const int blob = random.uniform(1, 20);
  cv::Mat coarse(size.height / blob + 1, size.width / blob + 1, CV_8UC3);
  random.fill(coarse, cv::RNG::UNIFORM, 0, 256);
  cv::Mat image;
  cv::resize(coarse, image, size, 0, 0, blob % 2 == 0 ? cv::INTER_NEAREST : cv::INTER_CUBIC);
  return image;
}

TEST(Canny, GivesOpenCvsEdgesOnEveryTarget) {
  cv::RNG random(1);
  for (int round = 0; round < 80; ++round) {
    const int longest = round % 2 == 0 ? 300 : 8;
    const cv::Mat image = texture(random, {random.uniform(1, longest), random.uniform(1, longest)});
    const int low = random.uniform(0, 60);
    const int high = low + random.uniform(0, 300);
    const Array expected = to_array(opencv_edges(image, low, high));
    for (const SimdTarget simd : supported_simd_targets()) {
      Job job({.threads = 1 + round % 3}, {.simd = simd});
      EXPECT_TRUE(canny(to_grey(to_array(image), job), low, high, job).identical_to(expected))
          << "round " << round << " on " << name_of(simd);
    }
  }
}

TEST(TwoLevels, NoticesOneStrayPixelAnywhere) {
  for (const SimdTarget simd : supported_simd_targets()) {
    Job job({.threads = 2}, {.simd = simd});
    for (const std::size_t stray : {0UL, 63UL, 16384UL, 200000UL, 300002UL}) {
      std::vector<std::uint8_t> pixels(300003, 9);
      pixels[150000] = 200;
      const Array image = Array::borrow(pixels, {3, 100001});
      const TwoLevels levels = two_levels(image, job).value_or(TwoLevels());
      EXPECT_EQ(std::tuple(levels.dark, levels.bright, levels.bright_pixels),
                std::tuple(9, 200, 1));
      pixels[stray] = 10;
      EXPECT_FALSE(two_levels(image, job).has_value());
    }
  }
}

}  // namespace
}  // namespace inspan
