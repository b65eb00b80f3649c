#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "terrain/polynomial/chebyshev.h"

namespace inspan {

/// Where the data is, as cells of a grid. The centres of the outer cells lie on the ends of the
/// axes.
class Outline {
 public:
  /// Beyond this many runs, a stored model would be mostly outline.
  static constexpr std::size_t kMaxEdges = std::size_t{1} << 17U;
  static constexpr std::size_t kCoarseCells = 512;

  /// `edges` are the cells, counted along rows from the least x and y, at which data begins and
  /// ends by turns. By default it is everything within the axes.
  Outline(Interval x, Interval y, std::size_t columns = 1, std::size_t rows = 1,
          std::vector<std::uint64_t> edges = {0, 1});
  /// On a coarse grid.
  static Outline around(Interval x, Interval y, std::span<const Outline> parts);

  [[nodiscard]] bool covers(double x, double y) const;
  /// The same cells, further along x.
  [[nodiscard]] Outline shifted(double along_x) const;

  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<std::uint64_t>& edges() const { return edges_; }

 private:
  Interval x_;
  Interval y_;
  std::size_t columns_;
  std::size_t rows_;
  std::vector<std::uint64_t> edges_;
};

/// Makes an outline of a few cells from places in any order.
class OutlineSketch {
 public:
  OutlineSketch(Interval x, Interval y, std::size_t columns, std::size_t rows)
      : x_(x), y_(y), columns_(columns), rows_(rows), is_covered_(rows * columns) {}

  void add(double x, double y);
  /// Rows of `width` numbers, which begin with x and y.
  void add(std::span<const double> points, std::size_t width);
  void add(Interval x, Interval y);
  /// Scattered points leave some cells empty by chance: those with data on most sides are filled.
  void widen();
  /// Fills the gaps in each row and column that are at most this share of it, as between survey
  /// lines.
  void bridge(double share);
  [[nodiscard]] Outline finish() const;

 private:
  Interval x_;
  Interval y_;
  std::size_t columns_;
  std::size_t rows_;
  std::vector<std::uint8_t> is_covered_;
};

}  // namespace inspan
