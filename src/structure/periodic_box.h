#pragma once

#include <array>
#include <optional>

#include "structure/geometry.h"

namespace inspan {

/// The lattice on which a simulation repeats, in angstroms.
class PeriodicBox {
 public:
  /// Nothing for the stand-ins that files without a box state, such as a cube of 1 or 10.
  static std::optional<PeriodicBox> of_vectors(const Matrix3& vectors);
  /// a, b and c, then alpha, beta and gamma in degrees. a lies along x, and b in the plane of x and
  /// y.
  static std::optional<PeriodicBox> of_cell(const std::array<double, 6>& cell);

  [[nodiscard]] const Matrix3& vectors() const { return vectors_; }
  [[nodiscard]] std::array<double, 6> cell() const;
  /// The least distance between opposite faces.
  [[nodiscard]] double width() const { return width_; }
  /// The vector of the lattice that, added to `offset`, makes it shortest.
  [[nodiscard]] Vector3 shift_for(const Vector3& offset) const;
  [[nodiscard]] double shortest(const Vector3& offset) const {
    return length(offset + shift_for(offset));
  }

 private:
  Matrix3 vectors_;
  Matrix3 reciprocal_;
  double width_ = 0;
};

}  // namespace inspan
