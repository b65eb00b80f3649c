#include "draw/bar_chart.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "draw/chart.h"
#include "draw/picture_size.h"

namespace inspan {
namespace {

// At the usual size.
constexpr std::int32_t kWidth = 900;
constexpr std::int32_t kMargin = 16;
constexpr std::int32_t kLine = 24;
constexpr std::int32_t kTextSize = 16;
constexpr std::int32_t kBarsLeft = 190;
constexpr std::int32_t kLongestBar = 570;

/// A text in the line that begins at the box's corner, or else the box filled.
struct Mark {
  Box box;
  std::string text{};
  Colour colour = Chart::kInk;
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
      const std::int32_t length = nearest_pixel(kLongestBar * bar.value / largest);
      marks.push_back({{2 * kMargin, y += kLine}, bar.label});
      marks.push_back({{kBarsLeft, y - 2, length, kLine - 6},
                       "",
                       bar.stands_out ? Chart::kOrange : Chart::kBlue});
      marks.push_back({{kBarsLeft + length + 8, y}, fmt::format("{:.4g}", bar.value)});
    }
  }
  return marks;
}

Size usual_size_of(const std::vector<Mark>& marks) {
  return {kWidth, marks.back().box.y + kLine + kMargin};
}

}  // namespace

std::string BarChart::svg(std::optional<Size> wanted) const {
  const std::vector<Mark> marks = marks_of(*this);
  const Size usual = usual_size_of(marks);
  const Size size = picture_size_for(wanted, usual);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {} {}" )"
      R"(font-family="sans-serif" font-size="{}"><rect width="100%" height="100%" fill="white"/>)",
      size.width, size.height, usual.width, usual.height, kTextSize);
  for (const auto& [box, text, colour] : marks) {
    svg += text.empty()
               ? fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#{:02x}"/>)",
                             box.x, box.y, box.width, box.height, fmt::join(colour, ""))
               : fmt::format(R"(<text x="{}" y="{}">{}</text>)", box.x, box.y + 13, text);
  }
  return svg + "</svg>\n";
}

Array BarChart::pixels(std::optional<Size> wanted) const {
  const std::vector<Mark> marks = marks_of(*this);
  const Size usual = usual_size_of(marks);
  Canvas canvas(picture_size_for(wanted, usual));
  const double across = static_cast<double>(canvas.size().width) / usual.width;
  const double down = static_cast<double>(canvas.size().height) / usual.height;
  const Font font(kTextSize * std::min(across, down));
  for (const auto& [box, text, colour] : marks) {
    canvas.fill({nearest_pixel(box.x * across), nearest_pixel(box.y * down),
                 nearest_pixel(box.width * across), nearest_pixel(box.height * down)},
                colour);
    font.write(canvas, {box.x * across, (box.y + 6.5) * down}, text, colour);
  }
  return std::move(canvas).finish();
}

}  // namespace inspan
