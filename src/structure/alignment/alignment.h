#pragma once

#include <string>
#include <vector>

#include "structure/alignment/traces.h"

namespace inspan {

/// The TM-score's distance d0 for a chain of so many residues.
double tm_distance(std::size_t residues);
/// Pairs that lie further apart are not aligned. `residues` are those of the shorter chain.
double tm_reach(std::size_t residues);

struct Alignment {
  struct Pair {
    std::int32_t query = 0;
    std::int32_t target = 0;
  };

  /// Scores the pairs in float64, each TM-score under the best superposition near `pose`.
  Alignment(const Trace& query, const Trace& target, const Partners& partners, const Pose& pose);
  Alignment() = default;

  /// It ranks a shared domain high, whichever chain is the longer.
  [[nodiscard]] double mean_tm() const { return (tm_query + tm_target) / 2; }
  /// The share of the pairs whose amino acids are known and the same.
  [[nodiscard]] double identity(std::string_view query, std::string_view target) const;
  /// Both sequences, with a hyphen opposite each residue that has no partner.
  [[nodiscard]] std::pair<std::string, std::string> rows(std::string_view query,
                                                         std::string_view target) const;

  std::vector<Pair> pairs;
  double tm_query = 0;
  double tm_target = 0;
  double rmsd = 0;        ///< The least over the pairs.
  RigidTransform motion;  ///< Of the query onto the target. It gives tm_query.
};

}  // namespace inspan
