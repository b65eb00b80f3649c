#include "structure/search/evalues.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace inspan {
namespace {

// The upper tail of the square of a pair's mean TM-score is Gumbel's. Its location and the
// logarithm of its scale are sums of the terms below. bench/evalues.py fits these weights, and
// docs/speed.md says on what.
constexpr std::array kLocationWeights = {0.0317, -0.0138, -0.0607, 0.052, 0.1107, -0.1534};
constexpr std::array kScaleWeights = {-4.4577, 0.0771, 2.9079, 0.2658, -2.0887, 0.8374};

std::array<double, 6> length_terms(double one, double other) {
  const double shorter = std::min(one, other);
  const double likeness = shorter / std::max(one, other);
  // Large domains are too few to tell that they score less by chance, and some do not.
  const double size = std::log(std::clamp(shorter, 10.0, 150.0) / 150);
  const double small = std::max(0.0, -size - std::log(3.0));  // Under 50 residues.
  return {1, size, likeness, small, likeness * likeness, small * likeness};
}

}  // namespace

ChanceScores::ChanceScores(std::size_t query_length, std::span<const std::uint32_t> lengths) {
  std::vector<std::size_t> counts;
  for (const std::uint32_t length : lengths) {
    if (length >= counts.size()) counts.resize(length + std::size_t{1});
    ++counts[length];
  }
  // A group spans 3% of its length.
  for (std::size_t first = 1, end = 2; first < counts.size(); first = end, end += 1 + end / 32) {
    Group group;
    for (std::size_t length = first; length < std::min(end, counts.size()); ++length)
      group.entries += static_cast<double>(counts[length]);
    if (group.entries == 0) continue;
    const std::array terms =
        length_terms(static_cast<double>(query_length), static_cast<double>(first + end - 1) / 2);
    for (std::size_t at = 0; at < terms.size(); ++at) {
      group.location += kLocationWeights[at] * terms[at];
      group.scale += kScaleWeights[at] * terms[at];
    }
    group.scale = std::exp(group.scale);
    groups_.push_back(group);
  }
}

double ChanceScores::evalue(double mean_tm) const {
  double sum = 0;
  for (const auto& [entries, location, scale] : groups_)
    sum -= entries * std::expm1(-std::exp((location - mean_tm * mean_tm) / scale));
  return sum;
}

}  // namespace inspan
