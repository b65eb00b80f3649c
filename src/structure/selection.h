#pragma once

#include <array>
#include <functional>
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
  /// The second serves if the first chooses nothing. Its backbone is that of nucleic acids.
  std::array<Test, 2> tests_;
  bool needs_names_ = false;
  bool needs_alpha_carbons_ = false;
};

}  // namespace inspan
