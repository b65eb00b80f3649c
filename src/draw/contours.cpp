#include "draw/contours.h"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "draw/ticks.h"

namespace inspan {
namespace {

using Line = std::vector<Point>;

/// The part of a contour in one square of four places, from the side by which it enters.
struct Crossing {
  Point from;
  Point to;
  std::size_t exit;
  bool has_forerunner = false;
};

/// Marching squares, of `stride` places a side. A side is known by its first corner and its way.
std::map<std::size_t, Crossing> crossings_of(const Lattice& lattice, double level,
                                             std::int32_t stride) {
  std::map<std::size_t, Crossing> crossings;
  const auto [width, height] = lattice.size;
  for (std::int32_t top = 0; top + 1 < height; top += stride) {
    for (std::int32_t left = 0; left + 1 < width; left += stride) {
      const std::int32_t right = std::min(left + stride, width - 1);
      const std::int32_t bottom = std::min(top + stride, height - 1);
      const std::array x = {left, right, right, left, left};
      const std::array y = {top, top, bottom, bottom, top};
      std::array<double, 5> rise{};
      for (std::size_t at = 0; at < rise.size(); ++at) rise[at] = lattice.at(x[at], y[at]) - level;
      if (std::isnan(rise[0] + rise[1] + rise[2] + rise[3])) continue;
      const auto place_on = [&](std::size_t side) {
        const double share = rise[side] / (rise[side] - rise[side + 1]);
        return Point{std::lerp(x[side], x[side + 1], share),
                     std::lerp(y[side], y[side + 1], share)};
      };
      const auto key_of = [&](std::size_t side) {
        return 2 * lattice.index(std::min(x[side], x[side + 1]), std::min(y[side], y[side + 1])) +
               side % 2;
      };
      for (std::size_t entry = 0; entry < 4; ++entry) {
        if (rise[entry] > 0 || rise[entry + 1] <= 0) continue;
        std::size_t exit = (entry + 1) % 4;
        while (rise[exit + 1] > 0) exit = (exit + 1) % 4;
        crossings[key_of(entry)] = {place_on(entry), place_on(exit), key_of(exit)};
      }
    }
  }
  return crossings;
}

std::vector<Line> lines_of(std::map<std::size_t, Crossing> crossings) {
  for (const auto& [entry, crossing] : crossings) {
    if (const auto next = crossings.find(crossing.exit); next != crossings.end())
      next->second.has_forerunner = true;
  }
  std::vector<std::size_t> starts;
  for (const bool is_ring : {false, true}) {
    for (const auto& [entry, crossing] : crossings) {
      if (crossing.has_forerunner == is_ring) starts.push_back(entry);
    }
  }
  std::vector<Line> lines;
  for (const std::size_t start : starts) {
    auto next = crossings.find(start);
    if (next == crossings.end()) continue;
    Line& line = lines.emplace_back(1, next->second.from);
    while (next != crossings.end()) {
      const Crossing crossing = next->second;
      crossings.erase(next);
      line.push_back(crossing.to);
      next = crossings.find(crossing.exit);
    }
  }
  return lines;
}

double gap_between(Point one, Point other) {
  return std::hypot(one.x - other.x, one.y - other.y);
}

/// From its start to each of its points.
std::vector<double> lengths_along(const Line& line) {
  std::vector<double> lengths(line.size());
  for (std::size_t at = 1; at < line.size(); ++at)
    lengths[at] = lengths[at - 1] + gap_between(line[at - 1], line[at]);
  return lengths;
}

struct ContourLabel {
  std::string text;
  double width = 0;
  Point centre{};
  double angle = 0;
};

/// On a straight stretch near the line's middle, clear of the frame and of the others.
bool find_place(ContourLabel& label, const Line& line, const Box& area,
                const std::vector<ContourLabel>& others) {
  const std::vector<double> lengths = lengths_along(line);
  if (lengths.back() < 3 * label.width) return false;
  double best = HUGE_VAL;
  for (std::size_t first = 0, last = 0; first < line.size(); ++first) {
    while (last < line.size() && lengths[last] - lengths[first] < label.width) ++last;
    if (last == line.size()) break;
    const Point centre{(line[first].x + line[last].x) / 2, (line[first].y + line[last].y) / 2};
    const double bend = 1 - gap_between(line[first], line[last]) / (lengths[last] - lengths[first]);
    const double cost = 8 * bend + std::abs(lengths[first] / lengths.back() - 0.45);
    const double to_frame = std::min({centre.x - area.x, area.x + area.width - centre.x,
                                      centre.y - area.y, area.y + area.height - centre.y});
    const auto is_near = [&](const ContourLabel& other) {
      return gap_between(other.centre, centre) < 0.7 * (other.width + label.width);
    };
    if (bend > 0.08 || cost >= best || to_frame < 0.6 * label.width ||
        std::ranges::any_of(others, is_near))
      continue;
    best = cost;
    label.centre = centre;
    label.angle = std::remainder(
        std::atan2(line[first].y - line[last].y, line[last].x - line[first].x), std::numbers::pi);
  }
  return best < HUGE_VAL;
}

}  // namespace

void write_with_halo(Canvas& canvas, const Font& font, Point at, std::string_view text,
                     Placing placing) {
  const double rim = std::max(1.0, font.em() / 11);
  for (int way = 0; way < 8; ++way) {
    const double angle = way * std::numbers::pi / 4;
    font.write(canvas, {at.x + rim * std::cos(angle), at.y + rim * std::sin(angle)}, text, kWhite,
               placing);
  }
  font.write(canvas, at, text, Chart::kInk, placing);
}

void draw_contours(Chart& chart, const Box& area, const Lattice& lattice,
                   const std::vector<double>& levels, double step) {
  constexpr Colour kBrown = {70, 55, 45};
  constexpr std::size_t kMostLabels = 30;
  const Point zoom{(area.width - 1.0) / (lattice.size.width - 1),
                   (area.height - 1.0) / (lattice.size.height - 1)};
  const Font font(std::max(8.0, 0.75 * chart.font.em()));
  std::vector<ContourLabel> labels;
  for (const double level : levels) {
    // Among many, every other one is bold and has its number.
    const bool is_index = levels.size() <= 8 || std::llround(level / step) % 2 == 0;
    const std::int32_t stride = std::max(1, nearest_pixel(chart.pen(2) / zoom.x));
    for (Line& line : lines_of(crossings_of(lattice, level, stride))) {
      for (Point& point : line) point = {area.x + zoom.x * point.x, area.y + zoom.y * point.y};
      if (lengths_along(line).back() < 1.5 * chart.font.em()) continue;
      const double pen = chart.font.em() / 16 * (is_index && levels.size() > 8 ? 0.9 : 0.45);
      for (std::size_t at = 1; at < line.size(); ++at)
        chart.canvas.draw_line(line[at - 1], line[at], kBrown, pen);
      ContourLabel label{tick_text(level, step)};
      label.width = font.width_of(label.text) + font.em();
      if (is_index && labels.size() < kMostLabels && find_place(label, line, area, labels))
        labels.push_back(std::move(label));
    }
  }
  for (const ContourLabel& label : labels)
    write_with_halo(chart.canvas, font, label.centre, label.text, {0.5, label.angle});
}

}  // namespace inspan
