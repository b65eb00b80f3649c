#pragma once

#include <optional>
#include <string>
#include <vector>

#include "structure/ensemble.h"

namespace inspan {

constexpr std::size_t kShortestChain = 3;
constexpr std::size_t kLongestChain = 10000;

/// A protein's residues that have a C-alpha.
struct Chain {
  std::string name;
  std::string sequence;  ///< In lower case where a residue is left out of searches.
  std::vector<Vector3> points;

  /// Of the residues that are not left out, from 0.
  [[nodiscard]] std::vector<std::int32_t> kept_places() const;
  [[nodiscard]] std::vector<Vector3> kept_points() const;
};

/// In the file's order; those that are too short are left out. Throws if there is none, or one is
/// too long. Atoms without names are one chain of C-alphas.
std::vector<Chain> chains_of(const Ensemble& ensemble, std::size_t frame);

/// The first unless one is named. Throws if there is no such chain or frame.
Chain chain_of(const Ensemble& ensemble, std::size_t frame, const std::optional<std::string>& name);

std::size_t count_chains(const Ensemble& ensemble);

/// Of a chain's letters, as is the next. A gap in an alignment counts as kept.
inline bool is_kept(char letter) {
  return letter < 'a';
}
std::size_t count_kept(std::string_view sequence);

/// Leaves out the residues whose pLDDT is lower, which predicted models have in place of B-factors,
/// and takes out the chains of which too little is left. Throws if none is. The chains are of the
/// first frame. Other files stay whole, with a warning.
void mark_low_confidence(std::vector<Chain>& chains, const Ensemble& ensemble, double min_plddt,
                         Job& job);

/// Each point as a mean over five residues, which straightens helices and strands.
std::vector<Vector3> smoothed(std::span<const Vector3> points);

}  // namespace inspan
