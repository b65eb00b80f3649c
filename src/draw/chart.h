#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.h"
#include "draw/font.h"

namespace inspan {

/// A white sheet for plots. Its letters, pens and margins grow with it.
class Chart {
 public:
  static constexpr Colour kInk = {40, 40, 40};
  static constexpr Colour kBlue = {50, 105, 180};
  static constexpr Colour kOrange = {230, 120, 20};

  /// From the left to the right, or from the bottom to the top. Without a name it is not drawn.
  struct Scale {
    double first = 0;
    double last = 1;
    std::string name{};  ///< With its unit, as "RMSD (Å)".
    bool is_whole = false;
    double step = 0;  ///< Between ticks; 0 for a round one that leaves room for their texts.
    /// Of a tick, from its value and the step; tick_text unless it is set.
    std::function<std::string(double, double)> text{};
  };
  /// The colours from 0 to 1.
  using Ramp = std::function<Colour(double share)>;

  /// `usual` is its size unless one is wanted, and that at which its letters have 16 pixels.
  Chart(std::optional<Size> wanted, Size usual);

  static Point place(const Box& area, const Scale& across, const Scale& up, double x, double y);
  /// From dark blue at 0 to yellow at 1, ever lighter.
  static Colour heat(double share);

  /// Pixels in so many times the size of its letters.
  [[nodiscard]] std::int32_t ems(double count) const { return nearest_pixel(count * font.em()); }
  /// What a line of so many pixels at the usual size becomes.
  [[nodiscard]] double pen(double usual) const;
  /// All but the margin.
  [[nodiscard]] Box room() const;
  /// What is left of `room` beside the ticks and names of the axes.
  [[nodiscard]] Box area_in(const Box& room, const Scale& across, const Scale& up) const;
  /// What draw_colour_bar takes, on the right of an area of about that height.
  [[nodiscard]] std::int32_t colour_bar_width(const Scale& scale, std::int32_t height) const;

  /// Writes a line at the top of `room`, which loses it.
  void draw_heading(Box& room, std::string_view text, Colour colour = kInk);
  /// A frame, with ticks at round numbers.
  void draw_axes(const Box& area, const Scale& across, const Scale& up);
  /// On the right of the area, and as high.
  void draw_colour_bar(const Box& area, const Scale& scale, const Ramp& ramp = heat);
  void draw_dot(Point centre, Colour colour);
  /// `anchor` is the share of the text's width that lies left of the point, which is at half
  /// height.
  void write(Point at, std::string_view text, double anchor = 0, Colour colour = kInk);

  Canvas canvas;
  Font font;

 private:
  struct Tick {
    double value;
    std::string text;
  };

  [[nodiscard]] std::vector<Tick> ticks_of(const Scale& scale, double length, bool is_across) const;
  [[nodiscard]] double widest_of(const std::vector<Tick>& ticks) const;
  /// Of the ticks and name of an upright axis.
  [[nodiscard]] std::int32_t width_beside(const Scale& up, std::int32_t height) const;
  /// `side` is -1 for the left of the area, and 1 for the right.
  void draw_upright_axis(const Box& area, const Scale& up, int side);
};

}  // namespace inspan
