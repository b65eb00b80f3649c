#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "schedule/tokens/simulation.h"

namespace inspan {

/// With every token always taken, worked out without the simulator.
inline double steady_throughput(const Workload& workload, std::size_t workers, std::size_t tokens) {
  const std::vector<double>& curve = workload.gpu_seconds;
  return static_cast<double>(workers - tokens) / workload.cpu_seconds +
         (tokens == 0 ? 0 : 1 / curve[std::min(tokens, curve.size()) - 1]);
}

inline double best_fixed_throughput(const Workload& workload, std::size_t workers) {
  double best = 0;
  for (std::size_t tokens = 0; tokens <= workers; ++tokens) {
    best = std::max(best, steady_throughput(workload, workers, tokens));
  }
  return best;
}

/// 1 to 32 workers with 10% noise, and a card worth 0.3 to 60 cores to one user. By turns the card
/// scales and then sags, wanders at random, or falls off a cliff.
inline Scenario random_scenario(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random()) / 0x1p32);
  };
  Scenario scenario{.workload = {}, .workers = 1 + random() % 32, .noise = 0.1, .seed = seed};
  const double first = 1 / between(0.3, 60);
  const double knee = between(1, seed % 3 == 0 ? 12 : 8);
  const double sag = between(0.005, 0.5);
  std::vector<double>& curve = scenario.workload.gpu_seconds = {first};
  for (int count = 2; count <= 32; ++count) {
    const double users = count;
    const double last = curve.back();
    if (seed % 3 == 0) {
      curve.push_back(first / std::min(users, knee) * (1 + sag * std::max(0.0, users - knee)));
    } else if (seed % 3 == 1) {
      curve.push_back(users <= knee ? last * between(0.55, 1.8) : last);
    } else {
      curve.push_back(last * (users <= knee       ? between(0.6, 1)
                              : users <= knee + 1 ? between(1, 30)
                                                  : 1.2));
    }
  }
  return scenario;
}

}  // namespace inspan
