#pragma once

#include <algorithm>
#include <vector>

#include "ops/plates/shapes.h"
#include "ops/plates/text_row.h"

namespace inspan {

/// A plate's characters, upright and without its frame, bolts, hyphens and emblems.
struct Characters {
  static constexpr int kHeight = 36;  ///< Of a capital.
  static constexpr float kMinSimilarity = 0.8F;

  struct Glyph {
    Array pixels;  ///< Black on white. All are of one height, with room above and below.
    Similarity similarity{};
    bool begins_group = false;

    [[nodiscard]] float fit() const { return std::ranges::max(similarity); }
    [[nodiscard]] bool is_clump() const { return pixels.shape()[1] > kHeight && fit() < 0.87F; }
  };
  std::vector<Glyph> glyphs;
  Quad plate;  ///< In the image: the characters, with a plate's margin.

  /// Grows with their number and their likeness to signs. Bars, as of a fence, add little.
  [[nodiscard]] double worth() const;
};

/// Looks beyond the row's ends too.
Characters cut_characters(const Array& grey, const Quad& row, Job& job);

}  // namespace inspan
