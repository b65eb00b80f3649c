#pragma once

#include <vector>

#include "ops/card/outline.h"
#include "ops/card/quads.h"

namespace inspan {

/// Judges quads, and keeps those of a card's shape.
class Jury {
 public:
  Jury(const Shades& shades, const CardShape& shape, Job& job)
      : shades_(shades), shape_(shape), job_(job) {}

  /// A rough quad's sides may be four pixels off.
  void hear(const std::vector<Quad>& quads, bool are_rough);
  /// A card's fourth side may have given no line, and a stripe may cut a part off.
  std::vector<Quad> resized_best();

  std::vector<Outline> outlines;

 private:
  const Shades& shades_;
  const CardShape& shape_;
  Job& job_;
};

}  // namespace inspan
