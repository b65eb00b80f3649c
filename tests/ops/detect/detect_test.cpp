#include "ops/detect/detect.h"

#include <gtest/gtest.h>

#include <algorithm>

#include <random>

#include "image/cascade/synthetic.h"
#include "ops/conformance.h"
#include "schema/selftest.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

/// Returns how many boxes there are.
std::size_t expect_plain_result(const Values& arguments, const RunOptions& options,
                                const std::vector<SimdTarget>& targets) {
  const Values expected = detect_reference(arguments);
  for (const SimdTarget target : targets) {
    Job job(options, {.simd = target});
    Values outputs = detect_operation().run(arguments, job);
    std::erase_if(outputs, [&](const auto& output) { return !expected.contains(output.first); });
    EXPECT_TRUE(identical(outputs, expected)) << name_of(target);
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
  }
  return std::get<Array>(expected.at("votes")).size();
}

/// Pure black and white, in which sums and contrasts reach their bounds.
Array harsh(const Array& grey) {
  std::vector<std::uint8_t> pixels(grey.size());
  std::ranges::transform(grey.values<std::uint8_t>(), pixels.begin(),
                         [](std::uint8_t level) { return level > 110 ? 255 : 0; });
  return Array::copy(pixels, grey.shape());
}

void check_random_cascades(std::uint32_t count, const RunOptions& options,
                           const std::vector<SimdTarget>& targets) {
  std::size_t boxes = 0;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto between = [&](unsigned least, unsigned most) -> std::size_t {
      return least + random() % (most - least + 1);
    };
    const auto side = [&] { return static_cast<int>(between(6, seed % 7 == 0 ? 256 : 40)); };
    const SyntheticCascade cascade{.window = {side(), side()},
                                   .is_lbp = seed % 3 == 0,
                                   .has_tilted = seed % 3 == 1,
                                   .stages = between(1, 8),
                                   .trees = between(1, 12),
                                   .nodes = seed % 2 == 0 ? 1 : between(2, 9),
                                   .seed = seed};
    const bool is_wide = seed % 5 == 0;
    const Array grey = clouds(
        static_cast<std::size_t>(cascade.window.width) + between(0, is_wide ? 700 : 70),
        static_cast<std::size_t>(cascade.window.height) + between(0, is_wide ? 12 : 220), seed);
    boxes += expect_plain_result({{"image", seed % 4 == 0 ? harsh(grey) : grey},
                                  {"cascade", Object(Cascade::parse(cascade.xml()))},
                                  {"scale", 1.1 + 0.1 * static_cast<double>(between(0, 9))},
                                  {"neighbors", static_cast<std::int64_t>(between(0, 2))}},
                                 options, targets);
  }
  EXPECT_GT(boxes, 20 * count);
}

TEST(Detect, RandomCascadesGiveThePlainResultOnEveryTarget) {
  check_random_cascades(60, {.devices = "cpu"}, supported_simd_targets());
}

TEST(Pocl, RandomCascadesGiveThePlainResult) {
  check_random_cascades(30, {.devices = "opencl:0"}, {default_simd_target()});
}

TEST(Detect, RefusesACascadeThatAcceptsMillionsOfWindows) {
  std::string xml =
      SyntheticCascade{.window = {3, 3}, .is_lbp = true, .stages = 1, .trees = 1}.xml();
  xml.replace(xml.find("-0.1"), 4, "-9");
  const std::vector<std::uint8_t> black(std::size_t{2000} * 2000);
  EXPECT_TRUE(fails(ErrorCode::too_large, "raise min_size", [&] {
    detect(Array::copy(black, {2000, 2000}), {.cascade = Cascade::parse(xml)}, {.devices = "cpu"});
  }));
}

TEST(Detect, AVideoStopsWhenAsked) {
  const Array strip = clouds(60, std::size_t{50} * 40, 1);
  const Array video = Array::copy(strip.values<std::uint8_t>(), {40, 50, 60, 1});
  const DetectParameters parameters{.cascade = Cascade::parse(SyntheticCascade{{12, 12}}.xml())};
  EXPECT_EQ(detect(video, parameters).processed, 40);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled",
                    [&] { detect(video, parameters, {.stop = stop.get_token()}); }));
}

}  // namespace
}  // namespace inspan
