#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "inspan/box.h"

// Geometry in an image's plane.

namespace inspan {

inline Point operator+(Point one, Point other) {
  return {one.x + other.x, one.y + other.y};
}
inline Point operator-(Point one, Point other) {
  return {one.x - other.x, one.y - other.y};
}
inline Point operator*(double factor, Point point) {
  return {factor * point.x, factor * point.y};
}
inline double inner(Point one, Point other) {
  return one.x * other.x + one.y * other.y;
}
/// Above 0 if `other` points clockwise of `one`, as an image is seen.
inline double cross(Point one, Point other) {
  return one.x * other.y - one.y * other.x;
}
inline double length_of(Point point) {
  return std::sqrt(inner(point, point));
}

struct Line {
  Point origin;
  Point direction;  ///< Of length 1.

  static Line through(Point from, Point to) {
    return {from, 1 / length_of(to - from) * (to - from)};
  }
  /// By least squares, across the line. There must be two points that differ.
  static Line fitted(std::span<const Point> points);

  [[nodiscard]] Point at(double place) const { return origin + place * direction; }
  /// A quarter turn clockwise from the direction.
  [[nodiscard]] Point normal() const { return {-direction.y, direction.x}; }
  [[nodiscard]] double along(Point point) const { return inner(direction, point - origin); }
  /// Along the normal.
  [[nodiscard]] double across(Point point) const { return cross(direction, point - origin); }
  /// The place along it. Not finite if they are parallel.
  [[nodiscard]] double meets(const Line& other) const {
    return cross(other.origin - origin, other.direction) / cross(direction, other.direction);
  }
};

/// Corners, in their order around it.
using Quad = std::array<Point, 4>;

/// Above 0 if the corners run clockwise.
inline double area_of(const Quad& quad) {
  return cross(quad[2] - quad[0], quad[3] - quad[1]) / 2;
}
bool is_convex(const Quad& quad);
/// For one that is convex and clockwise.
bool holds(const Quad& quad, Point point);

/// A projective map: the rows of a 3 x 3 matrix.
struct Homography {
  std::array<double, 9> cells{1, 0, 0, 0, 1, 0, 0, 0, 1};

  /// Takes the outer corners of an image of this size, clockwise from the top left, to those of a
  /// convex quad.
  static Homography onto(const Quad& quad, Size size);

  [[nodiscard]] Point operator()(Point point) const;
  /// Nothing if it flattens the plane.
  [[nodiscard]] std::optional<Homography> inverse() const;
};

}  // namespace inspan
