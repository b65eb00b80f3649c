#pragma once

#include "ops/rmsd/batches.h"
#include "ops/rmsd/pairing.h"
#include "ops/rmsd/periodic_jumps.h"

namespace inspan {

/// Makes Comparisons of a pairing's frames.
class FrameReader {
 public:
  /// Throws unless each selection has equally many atoms in every frame.
  FrameReader(const Pairing& pairing, const Selection& fitted,
              const std::optional<Selection>& measured, Job& job);

  [[nodiscard]] std::size_t fitted_atoms() const { return choices_.front().sides[0].count(); }
  [[nodiscard]] std::size_t measured_atoms() const { return choices_.back().sides[0].count(); }

  /// Frames of the first side, and then frames of the last, by their numbers in the files.
  Comparison read(Range fixed, Range moving, Job& job);
  /// As the pairing numbers them.
  Comparison read_all(Job& job);

  /// Once all is read.
  void warn_if_broken(Job& job) const;

 private:
  struct Choice {
    std::vector<ChosenAtoms> sides;
    std::vector<PeriodicJumpDetector> watches;
  };

  void choose(const Pairing& pairing, const Selection& selection, Job& job);
  static Frames read(Choice& choice, Range fixed, Range moving, Job& job);

  std::vector<Choice> choices_;
};

/// The values of a series or of paired frames. Only a few frames are in memory at a time, and those
/// are still in the cache when they are compared.
Array rmsd_in_batches(FrameReader& reader, const Pairing& pairing, Job& job);

}  // namespace inspan
