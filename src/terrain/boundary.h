#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "inspan/box.h"
#include "terrain/polynomial/chebyshev.h"

namespace inspan {

/// Its last corner joins its first.
using Ring = std::vector<Point>;
/// The outer ring, and then its holes.
using Polygon = std::vector<Ring>;

/// The ground that any of some polygons covers, with their edges.
class Boundary {
 public:
  /// Throws if they enclose nothing. If x is a longitude, any turn of it is covered.
  Boundary(std::vector<Polygon> polygons, bool is_in_degrees);

  [[nodiscard]] bool covers(Point place) const;
  /// What to add to its x, so that as longitudes they lie nearest to `middle`.
  [[nodiscard]] double turn_towards(double middle) const;
  /// For a message: where it lies, and what to do if that is far from the data.
  [[nodiscard]] std::string whereabouts() const;
  [[nodiscard]] const std::vector<Polygon>& polygons() const { return polygons_; }
  [[nodiscard]] bool is_in_degrees() const { return is_in_degrees_; }

  Interval x;
  Interval y;

 private:
  struct Edge {
    Point from;
    Point to;
  };

  [[nodiscard]] std::size_t band_at(double height) const;

  std::vector<Polygon> polygons_;  // Outer rings run anticlockwise, and holes clockwise.
  bool is_in_degrees_;
  double slack_ = 0;                      // So near to an edge is on it.
  std::vector<std::vector<Edge>> bands_;  // The edges that reach into each equal part of y.
};

}  // namespace inspan
