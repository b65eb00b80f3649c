#pragma once

#include <cstdint>
#include <string_view>

#include "draw/canvas.h"

namespace inspan {

// In dots. The width includes the space after a letter.
constexpr std::int32_t kLetterWidth = 6;
constexpr std::int32_t kLetterHeight = 7;

/// Capitals, digits and a few signs, in dots of so many pixels. Anything else is a space.
void draw_text(Canvas& canvas, std::int32_t left, std::int32_t top, std::string_view text,
               Colour colour, std::int32_t dot);

/// Black on a strip of the colour, above the box or else below it. A letter's dots are `dot` pixels
/// wide.
void draw_label(Canvas& canvas, const Box& box, std::string_view text, Colour colour, double dot);

}  // namespace inspan
