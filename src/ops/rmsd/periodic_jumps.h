#pragma once

#include "ops/rmsd/frames.h"

namespace inspan {

/// Counts the frames in which neighbouring atoms jump apart by half of the periodic box.
class PeriodicJumpDetector {
 public:
  explicit PeriodicJumpDetector(const ChosenAtoms& chosen);

  /// The ensemble's frames `own` are those of `frames` from `first` on.
  void look_at(const Frames& frames, std::size_t first, Range own, Job& job);
  void warn_if_broken(Job& job) const;

 private:
  /// A chosen atom and the one before it.
  struct Link {
    std::size_t atom = 0;
    double distance =
        0;  ///< In the first frame; 0 for neighbours in a chain, which are always close.
  };

  const Ensemble* ensemble_;
  std::vector<Link> links_;
  std::size_t seen_ = 0;
  std::size_t broken_ = 0;
};

}  // namespace inspan
