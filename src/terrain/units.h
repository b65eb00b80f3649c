#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inspan {

/// What the data says of its axes, beside any CRS.
struct Units {
  enum class Plane : std::uint8_t {
    lengths,
    degrees,  ///< Of longitude and latitude.
    unknown,  ///< A file that does not say.
  };

  /// As far as the CRS, which may be empty, says whether they are degrees and depths.
  static Units of_crs(const std::string& wkt);

  bool operator==(const Units&) const = default;

  void set_across(double metres) {
    plane = Plane::lengths;
    across = metres;
  }

  Plane plane = Plane::lengths;
  // Metres in one unit, or 0 if that is not stated.
  double across = 0;
  double up = 0;
  bool is_depth = false;  ///< z grows downwards.
};

/// Metres in a unit such as "ft" or "US survey foot"; 0 for any other text.
double metres_in(std::string_view unit);
/// The name that GDAL gives such a unit; empty for any other.
std::string_view name_of_unit(double metres);

/// Of WKT.
bool is_geographic(const std::string& crs);

/// The same longitude, within 180 degrees of `middle`.
double longitude_near(double longitude, double middle);

}  // namespace inspan
