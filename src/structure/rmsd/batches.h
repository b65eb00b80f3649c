#pragma once

#include <optional>
#include <vector>

#include "structure/rmsd/frames.h"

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

struct ClosePair {
  std::uint32_t first = 0;  ///< The lower.
  std::uint32_t second = 0;
  float rmsd = 0;
};

Buffer<float> rmsd_of_pairs(const Comparison& frames, std::span<const FramePair> pairs, Job& job);

/// Equal ranges give a matrix that is exactly symmetric.
Array rmsd_matrix(const Comparison& frames, Range rows, Range columns, Job& job);

/// Those of the matrix that are at most the cutoff in float64, by row and then by column; of a
/// symmetric one, those above the diagonal.
ClosePairs close_in_matrix(const Comparison& frames, Range rows, Range columns, double cutoff,
                           Job& job);
/// The same in any order, and without keeping them. `take` runs on one thread at a time.
void for_each_close_pair(const Comparison& frames, Range rows, Range columns, double cutoff,
                         Job& job, const std::function<void(std::span<const ClosePair>)>& take);
/// The same for a list, in its order.
ClosePairs close_in_list(const Comparison& frames, std::span<const FramePair> pairs, double cutoff,
                         Job& job);

}  // namespace inspan
