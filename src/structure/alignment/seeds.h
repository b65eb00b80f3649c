#pragma once

#include "core/job.h"
#include "structure/alignment/traces.h"

namespace inspan {

/// Fragments of one length.
struct SeedKind {
  std::size_t step = 1;    ///< Residues between a fragment's ten points.
  std::size_t stride = 1;  ///< Residues between the starts of fragments.
  std::size_t zones =
      1;  ///< A target's fragment is tried on its best match in each part of the query.
  std::size_t seeds = 1;     ///< For one target of a single domain.
  std::size_t sparsity = 1;  ///< A target's fragments lie so many strides apart.
};

/// As FragmentSearch::fragments.
std::vector<float> fragments_of(std::span<const Vector3> points, std::size_t step,
                                std::size_t stride);

/// Adds to each target's poses those that lay a fragment of it on a like one of the query. It then
/// has at least one. Only those that `are_chosen` get more.
void add_seeds(const Trace& query, std::span<const Trace> targets, PackedForms& forms,
               std::span<const SeedKind> kinds, const std::vector<bool>& are_chosen,
               std::vector<std::vector<Pose>>& seeds, Job& job);

}  // namespace inspan
