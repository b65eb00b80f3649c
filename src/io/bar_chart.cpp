#include "io/bar_chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/images.h"
#include "ops/image/lettering.h"

namespace inspan {
namespace {

constexpr std::int32_t kWidth = 900;
constexpr std::int32_t kMargin = 16;
constexpr std::int32_t kLine = 24;
constexpr std::int32_t kDot = 2;
constexpr std::int32_t kBarsLeft = 190;
constexpr std::int32_t kLongestBar = 570;
constexpr Colour kInk = {30, 30, 30};

/// A text at the box's corner, or else the box filled.
struct Mark {
  Box box;
  std::string text{};
  Colour colour = kInk;
};

/// The last mark is the lowest.
std::vector<Mark> marks_of(const BarChart& chart) {
  double largest = 1e-300;
  for (const BarChart::Group& group : chart.groups) {
    for (const BarChart::Bar& bar : group.bars) largest = std::max(largest, bar.value);
  }
  std::int32_t y = kMargin;
  std::vector<Mark> marks = {{{kMargin, y}, chart.title}};
  for (const BarChart::Group& group : chart.groups) {
    marks.push_back({{kMargin, y += kLine * 3 / 2}, group.heading});
    for (const BarChart::Bar& bar : group.bars) {
      const auto length = static_cast<std::int32_t>(std::lround(kLongestBar * bar.value / largest));
      marks.push_back({{2 * kMargin, y += kLine}, bar.label});
      marks.push_back({{kBarsLeft, y - 2, length, kLine - 6},
                       "",
                       bar.stands_out ? Colour{230, 120, 20} : Colour{70, 120, 180}});
      marks.push_back({{kBarsLeft + length + 8, y}, fmt::format("{:.4g}", bar.value)});
    }
  }
  return marks;
}

std::string svg_of(const std::vector<Mark>& marks, std::int32_t height) {
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
      R"(font-size="16"><rect width="100%" height="100%" fill="white"/>)",
      kWidth, height);
  for (const auto& [box, text, colour] : marks) {
    svg += text.empty()
               ? fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#{:02x}"/>)",
                             box.x, box.y, box.width, box.height, fmt::join(colour, ""))
               : fmt::format(R"(<text x="{}" y="{}">{}</text>)", box.x,
                             box.y + kLetterHeight * kDot - 1, text);
  }
  return svg + "</svg>\n";
}

}  // namespace

std::string BarChart::encode(std::string_view extension) const {
  const std::vector<Mark> marks = marks_of(*this);
  const std::int32_t height = marks.back().box.y + kLine + kMargin;
  if (extension == ".svg") return svg_of(marks, height);
  const auto rows = static_cast<std::size_t>(height);
  Canvas canvas(Array::copy(std::vector<std::uint8_t>(rows * kWidth, 255), {rows, kWidth}));
  for (const auto& [box, text, colour] : marks) {
    canvas.fill(box, colour);
    draw_text(canvas, box.x, box.y, text, colour, kDot);
  }
  return encode_image(std::move(canvas).finish(), extension);
}

}  // namespace inspan
