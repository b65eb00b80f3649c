#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "draw/canvas.h"

namespace inspan {

/// Where a line of text lies about its point, which is at half the height of a capital.
struct Placing {
  double anchor = 0;  ///< The share of its width that comes before the point.
  double angle = 0;   ///< In radians, anticlockwise.
};

/// DejaVu Sans, which is compiled in, at one size. Texts are UTF-8. It serves one thread.
class Font {
 public:
  /// `em` is its size in pixels.
  explicit Font(double em);

  [[nodiscard]] double em() const { return em_; }
  [[nodiscard]] double width_of(std::string_view text) const;
  /// Cut short with an ellipsis if it is wider.
  [[nodiscard]] std::string within(std::string_view text, double width) const;
  void write(Canvas& canvas, Point at, std::string_view text, Colour colour,
             Placing placing = {}) const;

 private:
  struct Face;

  double em_;
  std::shared_ptr<const Face> face_;
};

/// Black on a strip of the colour, above the box or else below it.
void draw_label(Canvas& canvas, const Font& font, const Box& box, std::string_view text,
                Colour colour);

}  // namespace inspan
