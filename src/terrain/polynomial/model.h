#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "terrain/polynomial/chebyshev.h"
#include "terrain/polynomial/outline.h"
#include "terrain/source.h"

namespace inspan {

/// z = base + the sum of coefficients[l][k] T_k(u) T_l(v), evaluated in the coefficients' words.
struct Model {
  /// Its change for a unit of x, or of y.
  [[nodiscard]] Model slope_along(bool is_y) const;
  /// The sum of the coefficients' sizes, which bounds it above `base` on its axes.
  [[nodiscard]] double bulk() const;

  /// The turn of a longitude that lies nearest to its own; any other x as it is.
  [[nodiscard]] double own_x(double given) const {
    return units.plane == Units::Plane::degrees ? longitude_near(given, x.origin()) : given;
  }
  /// Whether its outline and all its boundaries do.
  [[nodiscard]] bool covers(double given_x, double given_y) const {
    const Point place{own_x(given_x), given_y};
    return (outline == nullptr || outline->covers(place.x, place.y)) &&
           std::ranges::all_of(boundaries, [&](const auto& one) { return one->covers(place); });
  }
  /// For rows of kPointWidth numbers, with `base`.
  [[nodiscard]] Array at_points(const Array& points, Job& job) const;

  /// Whole rows of any grid, with `base`.
  [[nodiscard]] Array on_rows(const Grid& grid, Range rows, Job& job) const;

  Interval x;
  Interval y;
  double base = 0;
  MultiDoubleMatrix coefficients;
  std::string crs{};
  Units units{};
  std::shared_ptr<const Outline> outline{};  ///< Null: it is taken to hold everywhere.
  std::vector<std::shared_ptr<const Boundary>> boundaries{};
};

/// A row of `at_points` for each model. They differ only in `base` and the coefficients' values.
Array heights_at(std::span<const Model* const> models, const Array& points, Job& job);

/// T_k, for k below `count`, at the centres of columns or of rows.
MultiDoubleMatrix table_across(const Grid& grid, Interval axis, Range columns, std::size_t count,
                               int words, SimdTarget simd);
MultiDoubleMatrix table_down(const Grid& grid, Interval axis, Range rows, std::size_t count,
                             int words, SimdTarget simd);

struct Monomials {
  Array coefficients;  ///< [k][l] is that of u^k v^l.
  std::array<double, 2> origin;
  std::array<double, 2> scale;
  double error = 0;  ///< That float64 may make in evaluating them on the model's axes.
};
/// In the model's own u and v, or else in x and y themselves.
Monomials monomials_of(const Model& model, bool is_scaled);

}  // namespace inspan
