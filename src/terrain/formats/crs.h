#pragma once

#include <memory>
#include <span>
#include <string>

namespace inspan {

/// A system of coordinates, as GDAL understands its WKT. Any thread may use it.
class Crs {
 public:
  /// Throws if GDAL is missing, or cannot read it.
  explicit Crs(const std::string& wkt);

  [[nodiscard]] std::string name() const;
  /// Whether x and y mean the same in both, near this place.
  [[nodiscard]] bool has_plane_of(const Crs& other, double x, double y) const;
  /// Longitudes and latitudes in radians, in place of x and y; NaN where there are none. False, and
  /// nothing is done, unless it is a projection.
  bool unproject(std::span<double> x, std::span<double> y) const;

  // Of the body, in metres.
  double equator = 0;
  double pole = 0;
  double radians = 0;  ///< In a unit of its angles.
  // Metres in a unit; 0 if it has none.
  double across = 0;
  double up = 0;

 private:
  struct Handles;
  std::shared_ptr<Handles> handles_;
};

}  // namespace inspan
