#pragma once

#include <optional>
#include <vector>

#include "structure/ensemble.h"

// From the files of a run to the frames that a user asked for.

namespace inspan {

/// The parameters of these names, which rmsd and cluster share.
struct TrajectoryChoice {
  std::optional<Structure> topology;
  std::optional<std::string> subset;
  bool join = false;
  std::int64_t start = 0;
  std::optional<std::int64_t> stop;
  std::int64_t stride = 1;

  template <class Parameters>
  static TrajectoryChoice in(const Parameters& given) {
    return {given.topology, given.subset, given.join, given.start, given.stop, given.stride};
  }

  [[nodiscard]] bool leaves_frames_out() const { return start != 0 || stop || stride > 1; }

  /// With names for their atoms, where the topology or another of them has those. With `join` they
  /// become one, but for a first structure that stands before trajectories. One that is cut short
  /// gets a warning.
  [[nodiscard]] std::vector<EnsemblePtr> open(const std::vector<Structure>& structures,
                                              Job& job) const;
  /// Throws if no frame is left.
  [[nodiscard]] EnsemblePtr sliced(const EnsemblePtr& ensemble) const;
};

}  // namespace inspan
