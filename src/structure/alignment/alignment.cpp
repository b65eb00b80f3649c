#include "structure/alignment/alignment.h"

#include <algorithm>

namespace inspan {
namespace {

/// By Newton's method, as libraries round their powers differently.
double nth_root(double value, int degree) {
  double root = 32;
  for (double before = INFINITY; root < before;) {
    before = root;
    double power = 1;
    for (int at = 1; at < degree; ++at) power *= root;
    root = ((degree - 1) * root + value / power) / degree;
  }
  return root;
}

/// Moves `motion` uphill, and gives the score there.
double best_score(std::span<const Vector3> fixed, std::span<const Vector3> moving,
                  std::size_t residues, RigidTransform& motion) {
  const double scale = tm_distance(residues) * tm_distance(residues);
  std::vector<double> weights(fixed.size());
  double before = -1;
  for (int step = 0;; ++step) {
    double score = 0;
    for (std::size_t at = 0; at < fixed.size(); ++at) {
      const double term = scale / (scale + squared(fixed[at] - motion(moving[at])));
      score += term;
      weights[at] = term * term;
    }
    score /= static_cast<double>(residues);
    if (score - before < 2e-6 || step == 50) return score;
    before = score;
    motion = superpose(fixed, moving, weights);
  }
}

}  // namespace

double tm_distance(std::size_t residues) {
  return residues <= 21 ? 0.5 : 1.24 * nth_root(static_cast<double>(residues) - 15, 3) - 1.8;
}

double tm_reach(std::size_t residues) {
  const double root = nth_root(static_cast<double>(residues), 10);
  return 1.5 * root * root * root + 3.5;
}

Alignment::Alignment(const Trace& query, const Trace& target, const Partners& partners,
                     const Pose& pose) {
  std::vector<Vector3> fixed;
  std::vector<Vector3> moving;
  for (std::size_t at = 0; at < partners.size(); ++at) {
    if (partners[at] < 0) continue;
    pairs.push_back({partners[at], static_cast<std::int32_t>(at)});
    moving.push_back(query.points[static_cast<std::size_t>(partners[at])]);
    fixed.push_back(target.points[at]);
  }
  motion = motion_of(pose).inverse();
  tm_target = best_score(fixed, moving, target.points.size(), motion);
  motion = motion_of(pose).inverse();
  tm_query = best_score(fixed, moving, query.points.size(), motion);
  motion.translation = motion.translation + target.centre - motion.rotation * query.centre;

  const RigidTransform least = superpose(fixed, moving);
  for (std::size_t at = 0; at < fixed.size(); ++at) rmsd += squared(fixed[at] - least(moving[at]));
  rmsd = std::sqrt(rmsd / static_cast<double>(std::max<std::size_t>(fixed.size(), 1)));
}

double Alignment::identity(std::string_view query, std::string_view target) const {
  const auto same = std::ranges::count_if(pairs, [&](Pair pair) {
    const char letter = query[static_cast<std::size_t>(pair.query)];
    return letter != 'X' && letter == target[static_cast<std::size_t>(pair.target)];
  });
  return static_cast<double>(same) / static_cast<double>(std::max<std::size_t>(pairs.size(), 1));
}

std::pair<std::string, std::string> Alignment::rows(std::string_view query,
                                                    std::string_view target) const {
  std::string upper;
  std::string lower;
  std::size_t query_done = 0;
  std::size_t target_done = 0;
  const auto skip_to = [&](std::size_t in_query, std::size_t in_target) {
    upper.append(query.substr(query_done, in_query - query_done))
        .append(in_target - target_done, '-');
    lower.append(in_query - query_done, '-')
        .append(target.substr(target_done, in_target - target_done));
    query_done = in_query;
    target_done = in_target;
  };
  for (const Pair pair : pairs) {
    skip_to(static_cast<std::size_t>(pair.query), static_cast<std::size_t>(pair.target));
    upper += query[query_done++];
    lower += target[target_done++];
  }
  skip_to(query.size(), target.size());
  return {upper, lower};
}

}  // namespace inspan
