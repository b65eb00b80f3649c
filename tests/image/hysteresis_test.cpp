#include "image/edges/tracing.h"

#include <gtest/gtest.h>

#include <set>

#include "support/opencv_arrays.h"

namespace inspan {
namespace {

constexpr std::int16_t kLow = 10;
constexpr std::int16_t kHigh = 20;

class Hysteresis : public testing::TestWithParam<const char*> {
 protected:
  static Array traced(const cv::Mat1s& ridges, int threads) {
    Job job({.devices = GetParam(), .threads = threads});
    const Shape shape = {static_cast<std::size_t>(ridges.rows),
                         static_cast<std::size_t>(ridges.cols), sizeof(std::int16_t)};
    const Array edges =
        host_array(trace_edges(Array::copy(std::span(ridges.data, 2 * ridges.total()), shape), kLow,
                               kHigh, job, Where::any_device));
    EXPECT_EQ(job.result().run.devices.at(0).id, GetParam());
    return edges;
  }
};

Array components_with_a_strong_pixel(const cv::Mat1s& ridges) {
  cv::Mat1i labels;
  cv::connectedComponents(ridges > kLow, labels, 8);
  std::set<int> strong;
  for (int at = 0; at < ridges.rows * ridges.cols; ++at) {
    if (ridges(at) > kHigh) strong.insert(labels(at));
  }
  cv::Mat1b edges(ridges.size());
  std::transform(labels.begin(), labels.end(), edges.begin(),
                 [&](int label) { return strong.contains(label) ? 255 : 0; });
  return to_array(edges);
}

TEST_P(Hysteresis, KeepsTheComponentsWithAStrongPixel) {
  cv::RNG random(1);
  for (int round = 0; round < 120; ++round) {
    const int longest = round % 3 == 0 ? 20 : 260;
    cv::Mat1s ridges(random.uniform(1, longest), random.uniform(1, longest));
    // Near 41%, components are large and hang together by single corners.
    const double share = random.uniform(0.3, 0.5);
    for (std::int16_t& ridge : ridges) {
      const std::int16_t weak = random.uniform(0, 2) == 0 ? kLow + 1 : kHigh;
      ridge = random.uniform(0., 1.) < share ? weak : kLow;
    }
    for (int seed = 0; seed < 5; ++seed) {
      ridges(random.uniform(0, ridges.rows * ridges.cols)) = kHigh + 1;
    }
    EXPECT_TRUE(traced(ridges, 1 + round % 4).identical_to(components_with_a_strong_pixel(ridges)))
        << "round " << round;
  }
}

TEST_P(Hysteresis, FollowsAnEdgeThatCrossesEveryBandOverAndOver) {
  cv::Mat1s ridges(333, 201, std::int16_t{0});
  for (int x = 0; x < ridges.cols; ++x) {
    if (x % 2 == 0) ridges.col(x) = kHigh;
    ridges(x % 4 == 1 ? 0 : ridges.rows - 1, x) = kHigh;
  }
  ridges(170, 200) = kHigh + 1;
  EXPECT_TRUE(traced(ridges, 3).identical_to(to_array(ridges > 0)));
}

INSTANTIATE_TEST_SUITE_P(Cpu, Hysteresis, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Pocl, Hysteresis, testing::Values("opencl:0"));

}  // namespace
}  // namespace inspan
