#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "structure/ensemble.h"

namespace inspan {

/// Such as "ca and chain A"; docs/structures.md has the language.
class Selection {
 public:
  using Test = std::function<bool(const Atom&, std::size_t index)>;

  /// Throws if the text is no selection.
  explicit Selection(std::string_view text);

  /// In the file's order. Throws if there are none, or the atoms lack names that it needs.
  [[nodiscard]] AtomIndices in(const Ensemble& ensemble, std::size_t frame) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  Test test_;
  bool needs_names_ = false;
  bool needs_alpha_carbons_ = false;
};

/// The selected atoms of some frames, of which each must have equally many.
class ChosenAtoms {
 public:
  ChosenAtoms(const Ensemble& ensemble, const Selection& selection)
      : ChosenAtoms(ensemble, selection, {0, ensemble.frames}) {}
  ChosenAtoms(const Ensemble& ensemble, const Selection& selection, Range frames);

  /// Makes the atoms correspond to the other's: within a residue, files order them differently.
  /// Throws if the counts differ.
  void match(const ChosenAtoms& other);

  [[nodiscard]] const Ensemble& ensemble() const { return *ensemble_; }
  [[nodiscard]] Range frames() const { return frames_; }
  [[nodiscard]] std::size_t count() const { return in(frames_.begin).size(); }
  [[nodiscard]] const AtomIndices& in(std::size_t frame) const {
    return by_topology_.at(ensemble_->topology(frame));
  }
  /// Two atoms of different names that are paired, in words; or empty.
  [[nodiscard]] const std::string& mismatch() const { return mismatch_; }

 private:
  void match(const Topology* own, AtomIndices& indices, const ChosenAtoms& other);

  const Ensemble* ensemble_;
  Range frames_;
  std::string selection_;
  std::map<const Topology*, AtomIndices> by_topology_;
  std::string mismatch_;
};

}  // namespace inspan
