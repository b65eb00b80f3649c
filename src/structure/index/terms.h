#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "structure/geometry.h"

namespace inspan {

// Stored indexes depend on every number here and in terms.cpp: a change needs a new version.

constexpr std::uint32_t kTermCount = 9 * 4 * 4 * 5 * 5 * 2 * 6;
constexpr std::size_t kResiduesInPlace = 8;

/// Two fragments of five residues that lie close together.
struct Occurrence {
  std::uint32_t term =
      0;  ///< Their shapes, how they lie to each other, and how far along the chain.
  std::uint32_t place = 0;  ///< Of the residue midway between them.

  auto operator<=>(const Occurrence&) const = default;
};

/// Sorted, and each once.
std::vector<Occurrence> terms_of(std::span<const Vector3> chain);

}  // namespace inspan
