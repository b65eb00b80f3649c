#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "inspan/box.h"

namespace inspan {

/// Such as "EPSG:32632", "EPSG:25832+7837", "32632" or "urn:ogc:def:crs:OGC:1.3:CRS84".
bool is_crs_code(std::string_view text);
/// Of a code, WKT or a PROJ string; no file or URL is opened. Throws if it is none of those.
std::string wkt_of(std::string_view text);

// For those who call GDAL: its references, which put x or the longitude first.
std::shared_ptr<void> reference_of(const std::string& wkt);
/// Of x and y alone. Throws if it names a file, which PROJ would open.
std::shared_ptr<void> reference_for_reprojecting(const std::string& wkt);
std::string wkt_of_reference(void* reference);

/// From the x and y of one CRS to those of another.
class Reprojection {
 public:
  /// Throws if PROJ knows no way.
  Reprojection(const std::string& from, const std::string& to);

  /// NaN where a place has none there.
  void apply(std::span<Point> places) const;

 private:
  struct Way;
  std::shared_ptr<Way> way_;
};

/// A system of coordinates, as GDAL understands its WKT. Any thread may use it.
class Crs {
 public:
  /// Throws if GDAL is missing, or cannot read it.
  explicit Crs(const std::string& wkt);

  [[nodiscard]] std::string title() const;
  /// That, for a message.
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
