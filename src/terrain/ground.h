#pragma once

#include <optional>
#include <string>
#include <vector>

#include "terrain/formats/crs.h"
#include "terrain/polynomial/model.h"

namespace inspan {

/// In degrees. The aspect is the way down, clockwise from north; NaN on the level.
struct SlopeAspect {
  double slope;
  double aspect;
};

/// How long a model's units of x, y and z are on the ground. Any thread may use it.
class Ground {
 public:
  explicit Ground(const Model& model);

  /// From the changes of z for a unit of x and of y there.
  [[nodiscard]] SlopeAspect tilt(double along_x, double along_y, double x, double y) const;
  /// Empty unless the units are in doubt, and so the slopes NaN: what the user must say.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

  /// In metres: a step along x, and one along y.
  [[nodiscard]] Point lengths_at(double x, double y) const;
  /// Of the y axis there, in radians clockwise from north.
  [[nodiscard]] double bearing_at(double x, double y) const;
  /// Whether x grows to the left of the y axis there, as in Krovak's projection.
  [[nodiscard]] bool is_mirrored_at(double x, double y) const { return steps_at(x, y).east < 0; }
  /// Metres in a unit of z; negative for depths.
  [[nodiscard]] double up() const { return up_; }
  /// Metres in a unit of x and y, and in one of z, where those are stated or implied; else 0.
  [[nodiscard]] double stated_across() const { return stated_across_; }
  [[nodiscard]] double stated_up() const { return stated_up_; }

 private:
  /// In metres. A step along x goes `east` across the y axis and `skew` along it, and one along y
  /// `north`.
  struct Steps {
    double east = 1;
    double skew = 0;
    double north = 1;
    // Of the y axis's bearing.
    double sine = 0;
    double cosine = 1;
  };

  [[nodiscard]] Steps steps_at(double x, double y) const;
  /// Empty unless the CRS is a projection. For each of `side` x `side` places over the axes.
  [[nodiscard]] std::vector<Steps> projected_steps(Interval x, Interval y, std::size_t side) const;

  Interval x_;
  Interval y_;
  bool is_in_degrees_;
  std::optional<Crs> crs_;
  // Of the body, in metres; WGS 84's unless the CRS has another.
  double equator_ = 6378137;
  double eccentricity_squared_ = 0.00669437999014;
  double radians_;
  double stated_across_ = 0;
  double stated_up_ = 0;
  double across_ = 1;
  double up_ = 1;               // Negative for depths.
  std::vector<Steps> lattice_;  // Empty if the projection's scale is as good as true.
  std::string doubt_;
};

}  // namespace inspan
