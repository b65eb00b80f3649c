#pragma once

#include <vector>

#include "ops/card/outline.h"
#include "ops/card/quads.h"

namespace inspan {

/// Judges quads, and keeps those of a card's shape.
class QuadScorer {
 public:
  QuadScorer(const PixelSampler& sampler, const CardShape& shape, Job& job)
      : sampler_(sampler), shape_(shape), job_(job) {}

  /// A rough quad's sides may be four pixels off.
  void score(const std::vector<Quad>& quads, bool are_rough);
  /// A card's fourth side may have given no line, and a stripe may cut a part off.
  std::vector<Quad> resized_best();

  std::vector<CardOutline> outlines;

 private:
  const PixelSampler& sampler_;
  const CardShape& shape_;
  Job& job_;
};

}  // namespace inspan
