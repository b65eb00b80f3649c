#include "image/geometry.h"

#include <algorithm>

namespace inspan {

Line Line::fitted(std::span<const Point> points) {
  Point mean;
  for (const Point point : points) mean = mean + point;
  mean = 1 / static_cast<double>(points.size()) * mean;
  double wider = 0;
  double skew = 0;
  for (const Point point : points) {
    const auto [x, y] = point - mean;
    wider += x * x - y * y;
    skew += 2 * x * y;
  }
  const double angle = std::atan2(skew, wider) / 2;
  return {mean, {std::cos(angle), std::sin(angle)}};
}

bool is_convex(const Quad& quad) {
  const double area = area_of(quad);
  for (std::size_t at = 0; at < 4; ++at) {
    const double turn = cross(quad[(at + 1) % 4] - quad[at], quad[(at + 2) % 4] - quad[at]);
    if (!std::isfinite(turn) || turn * area <= 0) return false;
  }
  return true;
}

bool holds(const Quad& quad, Point point) {
  for (std::size_t at = 0; at < 4; ++at) {
    if (cross(quad[(at + 1) % 4] - quad[at], point - quad[at]) < 0) return false;
  }
  return true;
}

Homography Homography::onto(const Quad& quad, Size size) {
  // From the unit square, whose far corner fixes the two terms of perspective.
  const Point bend = quad[0] - quad[1] + quad[2] - quad[3];
  const Point right = quad[1] - quad[2];
  const Point bottom = quad[3] - quad[2];
  const double g = cross(bend, bottom) / cross(right, bottom);
  const double h = cross(right, bend) / cross(right, bottom);
  const Point across = (1 + g) * quad[1] - quad[0];
  const Point down = (1 + h) * quad[3] - quad[0];
  Homography map{{across.x, down.x, quad[0].x, across.y, down.y, quad[0].y, g, h, 1}};
  for (std::size_t row = 0; row < 9; row += 3) {
    map.cells[row] /= size.width;
    map.cells[row + 1] /= size.height;
    map.cells[row + 2] += (map.cells[row] + map.cells[row + 1]) / 2;
  }
  return map;
}

Point Homography::operator()(Point point) const {
  const auto row = [&](std::size_t at) {
    return cells[at] * point.x + cells[at + 1] * point.y + cells[at + 2];
  };
  return {row(0) / row(6), row(3) / row(6)};
}

std::optional<Homography> Homography::inverse() const {
  const auto cell = [&](std::size_t row, std::size_t column) {
    return cells[row % 3 * 3 + column % 3];
  };
  Homography result;
  for (std::size_t at = 0; at < 9; ++at) {
    const std::size_t row = at % 3;
    const std::size_t column = at / 3;
    result.cells[at] = cell(row + 1, column + 1) * cell(row + 2, column + 2) -
                       cell(row + 1, column + 2) * cell(row + 2, column + 1);
  }
  const double determinant =
      cells[0] * result.cells[0] + cells[1] * result.cells[3] + cells[2] * result.cells[6];
  for (double& one : result.cells) one /= determinant;
  if (!std::ranges::all_of(result.cells, [](double one) { return std::isfinite(one); }))
    return std::nullopt;
  return result;
}

}  // namespace inspan
