#pragma once

#include "ops/rmsd/pairing.h"
#include "structure/rmsd/batches.h"

namespace inspan {

/// Makes Comparisons of a pairing's frames.
class FrameReader {
 public:
  /// Takes the selection that is fitted, and then any that is measured. Throws if one has no
  /// corresponding atoms in all frames.
  FrameReader(const Pairing& pairing, const std::vector<const Selection*>& selections,
              Matching matching, Job& job);

  [[nodiscard]] std::size_t fitted_atoms() const { return choices_.front()[0].count(); }
  [[nodiscard]] std::size_t measured_atoms() const { return choices_.back()[0].count(); }
  /// Of the last side.
  [[nodiscard]] const ChosenAtoms& measured() const { return choices_.back().back(); }

  /// Frames of the first side, and then frames of the last, by their numbers in the files.
  Comparison read(Range fixed, Range moving, Job& job);
  /// As the pairing numbers them.
  Comparison read_all(Job& job);

 private:
  /// For each selection, those of each side.
  std::vector<std::vector<ChosenAtoms>> choices_;
};

/// The values of a series or of paired frames. Only a few frames are in memory at a time, and those
/// are still in the cache when they are compared.
Array rmsd_in_batches(FrameReader& reader, const Pairing& pairing, Job& job);

}  // namespace inspan
