#pragma once

#include "neural/network.h"
#include "neural/tensor.h"

namespace inspan {

constexpr PixelFormat kPpOcrPixels{.is_bgr = true, .scale = 1 / 127.5F, .offset = -1};

/// A line of text, in ImageView's coordinates. The detector marks only its core.
struct TextLine {
  Point centre;
  Point direction;  ///< Of length 1.
  double length = 0;
  double thickness = 0;

  [[nodiscard]] Point normal() const { return {-direction.y, direction.x}; }
  /// About half of what lies between the core and the characters' edges.
  [[nodiscard]] double margin() const { return length * thickness / (2 * (length + thickness)); }
};

/// The boldest line near a place, by PP-OCR's detector. `width` is that of the first look.
std::optional<TextLine> find_text_line(Network& detector, const Array& image8, Point centre,
                                       double width, Job& job);

/// The same line, along its characters' strokes and as thick as they are high.
TextLine fitted_to_strokes(const TextLine& core, const Array& grey);

}  // namespace inspan
