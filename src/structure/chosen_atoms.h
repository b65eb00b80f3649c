#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "structure/selection.h"

namespace inspan {

enum class Matching : std::uint8_t { identity, order };

/// The selected atoms of some frames.
class ChosenAtoms {
 public:
  ChosenAtoms(const Ensemble& ensemble, const Selection& selection, Range frames);

  /// Makes the atoms of all frames of all sides correspond, in the order of the first. By identity
  /// it keeps those that all have, with a warning. By order, or without names, it throws if their
  /// counts differ.
  static void pair_up(std::span<ChosenAtoms> sides, Matching matching, Job& job);

  [[nodiscard]] const Ensemble& ensemble() const { return *ensemble_; }
  [[nodiscard]] Range frames() const { return frames_; }
  [[nodiscard]] std::size_t count() const { return in(frames_.begin).size(); }
  [[nodiscard]] const AtomIndices& in(std::size_t frame) const {
    return by_topology_.at(ensemble_->topology(frame));
  }

 private:
  void require_count_of(const ChosenAtoms& first) const;

  const Ensemble* ensemble_;
  Range frames_;
  std::string selection_;
  std::map<const Topology*, AtomIndices> by_topology_;
};

}  // namespace inspan
