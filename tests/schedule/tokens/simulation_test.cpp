#include <gtest/gtest.h>

#include <numeric>

#include "support/modelled_devices.h"

namespace inspan {
namespace {

const Workload kOpenCl{6.6, {0.78, 0.5725}};

Simulated run(const Scenario& scenario, const char* policy = "adaptive") {
  Job job;
  return simulate(scenario, Policy::parse(policy), job);
}

TEST(Simulation, AgreesWithArithmeticForFixedCounts) {
  for (const auto& [policy, tokens] : {std::pair{"cpu-only", 0U},
                                       {"single", 1U},
                                       {"tokens:5", 5U},
                                       {"tokens:99", 12U},
                                       {"gpu-always", 12U},
                                       {"priority", 3U}}) {
    Scenario scenario{.workload = kOpenCl, .workers = 12, .top_workers = 3};
    const double expected = steady_throughput(kOpenCl, 12, tokens);
    EXPECT_NEAR(run(scenario, policy).throughput, expected, 1e-6) << policy;
    scenario.noise = 0.3;
    EXPECT_NEAR(run(scenario, policy).throughput / expected, 1, 0.015) << policy;
  }
  const Simulated cluster =
      run({.workload = kOpenCl, .workers = 9, .gpus = 3, .nodes = 5}, "tokens:2");
  EXPECT_NEAR(cluster.throughput, 15 * steady_throughput(kOpenCl, 3, 2), 1e-6);
  EXPECT_NEAR(cluster.holders, 2, 1e-9);
}

TEST(Simulation, AdaptiveComesCloseToTheBestCountOfRandomDevices) {
  std::vector<double> ratios(200);
  Job().parallel_for(ratios.size(), 1, [&](Range seed) {
    const Scenario scenario = random_scenario(static_cast<std::uint32_t>(seed.begin));
    ratios[seed.begin] =
        run(scenario).throughput / best_fixed_throughput(scenario.workload, scenario.workers);
  });
  EXPECT_GE(std::reduce(ratios.begin(), ratios.end()) / 200, 0.95);
  EXPECT_GE(std::ranges::min(ratios), 0.9);
}

TEST(Simulation, AdaptiveSettlesUnderNoise) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Simulated result = run({.workload = kOpenCl, .workers = 16, .noise = 0.1, .seed = seed});
    EXPECT_EQ(result.final_count, 2);
    EXPECT_EQ(result.late_moves, 0);
  }
}

TEST(Simulation, AdaptiveFollowsAChangeOfWorkToZeroAndBack) {
  const Workload useless{6.6, {20}};
  const Workload scales{6.6, {1, 0.5, 0.33, 0.25, 0.2, 0.4}};
  for (const auto& [first, second, count] : {std::tuple{kOpenCl, useless, 0U},
                                             {useless, scales, 5U},
                                             {scales, kOpenCl, 2U},
                                             {kOpenCl, scales, 5U}}) {
    const Simulated result =
        run({.workload = first, .workers = 12, .noise = 0.1, .second_half = second});
    EXPECT_EQ(result.final_count, count);
    EXPECT_GE(result.throughput,
              0.95 * (best_fixed_throughput(first, 12) + best_fixed_throughput(second, 12)) / 2);
  }
}

TEST(Simulation, AdaptiveServesSeveralCards) {
  const Simulated result = run({.workload = kOpenCl, .workers = 24, .gpus = 4, .noise = 0.1});
  EXPECT_GE(result.throughput, 0.97 * 4 * best_fixed_throughput(kOpenCl, 6));
}

}  // namespace
}  // namespace inspan
