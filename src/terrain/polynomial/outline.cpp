#include "terrain/polynomial/outline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace inspan {

namespace {

std::size_t cell_along(double value, Interval axis, std::size_t cells) {
  const auto last = static_cast<double>(cells - 1);
  return static_cast<std::size_t>(
      std::clamp((value - axis.low) * (last / axis.scale() / 2) + 0.5, 0.0, last));
}

/// From the outer side of the first cell to that of the last.
Interval span_of(std::size_t first, std::size_t last, Interval axis, std::size_t cells) {
  if (cells == 1) return axis;
  const double step = (axis.high - axis.low) / static_cast<double>(cells - 1);
  return {axis.low + (static_cast<double>(first) - 0.5) * step,
          axis.low + (static_cast<double>(last) + 0.5) * step};
}

}  // namespace

Outline::Outline(Interval x, Interval y, std::size_t columns, std::size_t rows,
                 std::vector<std::uint64_t> edges)
    : x_(x), y_(y), columns_(columns), rows_(rows), edges_(std::move(edges)) {}

Outline Outline::around(Interval x, Interval y, std::span<const Outline> parts) {
  if (parts.size() == 1) return parts[0];
  OutlineSketch sketch(x, y, kCoarseCells, kCoarseCells);
  for (const Outline& part : parts) {
    const auto add = [&](std::size_t first, std::size_t last) {
      sketch.add(span_of(first % part.columns_, last % part.columns_, part.x_, part.columns_),
                 span_of(first / part.columns_, last / part.columns_, part.y_, part.rows_));
    };
    for (std::size_t run = 0; run + 1 < part.edges_.size(); run += 2) {
      // The rest of its first row, its whole rows, and the start of its last.
      const std::size_t begin = part.edges_[run];
      const std::size_t end = part.edges_[run + 1];
      const std::size_t whole_from = std::min(end, (begin / part.columns_ + 1) * part.columns_);
      const std::size_t whole_to = std::max(whole_from, end / part.columns_ * part.columns_);
      if (begin < whole_from) add(begin, whole_from - 1);
      if (whole_from < whole_to) add(whole_from, whole_to - 1);
      if (whole_to < end) add(whole_to, end - 1);
    }
  }
  return sketch.finish();
}

bool Outline::covers(double x, double y) const {
  const auto holds = [](Interval axis, double value) {
    const double slack = 1e-6 * (axis.high - axis.low) + 1e-14 * std::abs(value);
    return axis.low - slack <= value && value <= axis.high + slack;
  };
  if (!holds(x_, x) || !holds(y_, y)) return false;
  if (edges_.size() == 2 && edges_[1] - edges_[0] == rows_ * columns_) return true;
  const std::size_t cell = cell_along(y, y_, rows_) * columns_ + cell_along(x, x_, columns_);
  return (std::ranges::upper_bound(edges_, cell) - edges_.begin()) % 2 == 1;
}

Outline Outline::shifted(double along_x) const {
  return {{x_.low + along_x, x_.high + along_x}, y_, columns_, rows_, edges_};
}

void OutlineSketch::add(double x, double y) {
  is_covered_[cell_along(y, y_, rows_) * columns_ + cell_along(x, x_, columns_)] = 1;
}

void OutlineSketch::add(std::span<const double> points, std::size_t width) {
  // Copies, which no store to a byte can change, so the divisions leave the loop.
  const auto [x, y, columns, rows] = std::tuple(x_, y_, columns_, rows_);
  std::uint8_t* cells = is_covered_.data();
  for (std::size_t at = 0; at < points.size(); at += width)
    cells[cell_along(points[at + 1], y, rows) * columns + cell_along(points[at], x, columns)] = 1;
}

void OutlineSketch::add(Interval x, Interval y) {
  const std::size_t first = cell_along(x.low, x_, columns_);
  for (std::size_t row = cell_along(y.low, y_, rows_); row <= cell_along(y.high, y_, rows_); ++row)
    std::fill_n(&is_covered_[row * columns_ + first], cell_along(x.high, x_, columns_) + 1 - first,
                1);
}

void OutlineSketch::widen() {
  const std::vector<std::uint8_t> before = is_covered_;
  for (std::size_t cell = 0; cell < before.size(); ++cell) {
    if (before[cell] != 0) continue;
    const std::size_t row = cell / columns_;
    const std::size_t column = cell % columns_;
    const std::array sides = {
        row == 0 || before[cell - columns_] != 0, row + 1 == rows_ || before[cell + columns_] != 0,
        column == 0 || before[cell - 1] != 0, column + 1 == columns_ || before[cell + 1] != 0};
    if (std::ranges::count(sides, true) >= 3) is_covered_[cell] = 1;
  }
}

void OutlineSketch::bridge(double share) {
  const auto along = [&](std::size_t first, std::size_t step, std::size_t cells) {
    for (std::size_t at = 0, last = cells; at < cells; ++at) {
      if (is_covered_[first + at * step] == 0) continue;
      const bool is_near =
          last < at && static_cast<double>(at - last - 1) <= share * static_cast<double>(cells);
      while (is_near && ++last < at) is_covered_[first + last * step] = 1;
      last = at;
    }
  };
  for (std::size_t row = 0; row < rows_; ++row) along(row * columns_, 1, columns_);
  for (std::size_t column = 0; column < columns_; ++column) along(column, columns_, rows_);
}

Outline OutlineSketch::finish() const {
  std::vector<std::uint64_t> edges;
  for (std::size_t cell = 0; cell <= is_covered_.size(); ++cell) {
    if ((cell < is_covered_.size() && is_covered_[cell] != 0) != (edges.size() % 2 == 1))
      edges.push_back(cell);
  }
  return {x_, y_, columns_, rows_, std::move(edges)};
}

}  // namespace inspan
