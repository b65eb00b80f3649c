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
  std::string sequence;
  std::vector<Vector3> points;
};

/// In the file's order; those that are too short are left out. Throws if there is none, or one is
/// too long. Atoms without names are one chain of C-alphas.
std::vector<Chain> chains_of(const Ensemble& ensemble, std::size_t frame);

/// The first unless one is named. Throws if there is no such chain or frame.
Chain chain_of(const Ensemble& ensemble, std::size_t frame, const std::optional<std::string>& name);

/// Each point as a mean over five residues, which straightens helices and strands.
std::vector<Vector3> smoothed(std::span<const Vector3> points);

}  // namespace inspan
