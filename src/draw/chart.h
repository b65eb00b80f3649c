#pragma once

#include <string_view>

#include "core/numbers.h"
#include "draw/canvas.h"

namespace inspan {

/// A white sheet for plots.
class Chart {
 public:
  static constexpr Colour kInk = {40, 40, 40};
  static constexpr Colour kBlue = {50, 105, 180};
  static constexpr Colour kOrange = {230, 120, 20};

  /// From the left to the right, or from the bottom to the top. Without a name it is not drawn.
  struct Scale {
    double first = 0;
    double last = 1;
    std::string_view name{};
    bool is_whole = false;
  };

  explicit Chart(Size size);

  static Point place(const Box& area, const Scale& across, const Scale& up, double x, double y);
  /// From dark blue at 0 to yellow at 1, ever lighter.
  static Colour heat(double share);

  /// A frame, with ticks at round numbers.
  void draw_axes(const Box& area, const Scale& across, const Scale& up);
  void draw_dot(Point centre, Colour colour);
  /// `anchor` is the share of the text's width that lies left of the point, which is at half
  /// height.
  void write(Point at, std::string_view text, double anchor = 0, Colour colour = kInk);

  Canvas canvas;
};

}  // namespace inspan
