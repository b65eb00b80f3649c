#pragma once

#include <vector>

#include "inspan/rmsd.h"
#include "structure/rmsd/loops.h"

namespace inspan {

/// Which frames are compared. They are numbered through `sides`, the first's and then the second's.
struct Pairing {
  enum class Form : std::uint8_t { single, series, list, matrix };
  struct Side {
    EnsemblePtr ensemble;
    Range frames;  ///< Those that are needed.
  };

  /// Opens the structures. Throws if the parameters contradict each other.
  Pairing(const std::vector<Structure>& structures, const RmsdParameters& parameters, Job& job);

  [[nodiscard]] Range rows() const { return {0, sides[0].frames.size()}; }
  [[nodiscard]] Range columns() const;
  [[nodiscard]] const Ensemble& ensemble_of(std::size_t frame) const {
    return *sides[frame < rows().end ? 0 : 1].ensemble;
  }
  /// The number that a frame has in that.
  [[nodiscard]] std::size_t own_number(std::size_t frame) const;

  Form form = Form::list;
  /// Unless it is a matrix, the last side's frames move.
  std::vector<Side> sides;
  std::vector<FramePair> pairs;  ///< Unless it is a matrix.

 private:
  void take_list(const Array& list);
  void pair_in_order();
  void against_reference(std::optional<std::int64_t> reference, Job& job);
};

}  // namespace inspan
