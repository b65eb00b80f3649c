#pragma once

#include <optional>

#include "terrain/ground.h"

namespace inspan {

/// A model's heights, slopes and aspects.
class Evaluator {
 public:
  static constexpr std::size_t kColumns = 5;

  explicit Evaluator(const Model& given);

  /// Rows of x, y, height, slope and aspect. Points in another CRS are reprojected, and keep their
  /// own x and y.
  [[nodiscard]] Array table_at(const TerrainSource& points, Job& job) const;
  /// The x and y of such a table, in the model's CRS.
  [[nodiscard]] std::vector<Point> places_of(const Array& table, const TerrainSource& points) const;
  /// Throws if the units are in doubt.
  [[nodiscard]] SourcePtr tilts_on(Grid grid, double SlopeAspect::* which) const;

  Model model;
  Ground ground;

 private:
  /// Nothing if they are in the model's CRS, or either has none. Throws if their units differ.
  [[nodiscard]] std::optional<Reprojection> way_from(const TerrainSource& points) const;

  Model along_x_;
  Model along_y_;
};

/// The points with the columns of their table, and then their own attributes.
SourcePtr features_of(const SourcePtr& points, const Array& table, const Model& model);

}  // namespace inspan
