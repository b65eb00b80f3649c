#pragma once

#include <optional>
#include <vector>

#include "ops/rmsd/frames.h"

namespace inspan {

/// What is superposed, and what is then measured if that is something else.
struct Comparison {
  Frames fitted;
  std::optional<Frames> measured;

  /// In float64.
  [[nodiscard]] double rmsd(FramePair pair) const {
    return measured ? measured->rmsd_after(fitted.fit(pair), pair) : fitted.rmsd(pair);
  }
};

struct ClosePairs {
  std::vector<FramePair> pairs;
  std::vector<float> rmsd;
};

Buffer<float> rmsd_of_pairs(const Comparison& frames, std::span<const FramePair> pairs, Job& job);

/// Equal ranges give a matrix that is exactly symmetric.
Array rmsd_matrix(const Comparison& frames, Range rows, Range columns, Job& job);

/// Those of the matrix that are at most the cutoff in float64, by row and then by column; of a
/// symmetric one, those above the diagonal.
ClosePairs close_in_matrix(const Comparison& frames, Range rows, Range columns, double cutoff,
                           Job& job);
/// The same for a list, in its order.
ClosePairs close_in_list(const Comparison& frames, std::span<const FramePair> pairs, double cutoff,
                         Job& job);

}  // namespace inspan
