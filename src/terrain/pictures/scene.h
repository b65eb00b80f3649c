#pragma once

#include <string>

#include "draw/chart.h"
#include "draw/lattice.h"
#include "terrain/ground.h"
#include "terrain/pictures/map_sheet.h"

namespace inspan {

/// What the panels of a sheet share: the ground that they show, its units and its colours.
class Scene {
 public:
  Scene(const MapSheet& of, Job& job);

  /// The ground's width over its height.
  [[nodiscard]] double shape() const { return metres.x / metres.y; }
  /// As many places as pixels, up to a bound, from one end of each axis to the other.
  [[nodiscard]] Grid grid_for(Size pixels) const;
  [[nodiscard]] static Lattice lattice_of(const Array& values);
  [[nodiscard]] static Lattice heights_of(const Model& model, const Grid& grid, Job& job);
  /// Tinted by height and lit from the top left, or else grey; for each of the lattice's places.
  [[nodiscard]] std::vector<Colour> colours_of(const Lattice& surface, bool is_grey) const;
  /// Of a share of the range of `heights`.
  [[nodiscard]] Colour tint(double share, bool is_grey) const;
  /// "Residual (m)", or the word alone if the heights have no unit.
  [[nodiscard]] std::string with_height_unit(std::string_view word) const;
  /// The legend of `heights`, with the higher ground at its top.
  [[nodiscard]] Chart::Scale height_scale() const;

  const MapSheet& sheet;
  Ground ground;
  Chart::Scale across;
  Chart::Scale up;
  bool is_upright = true;  ///< North is about up.
  Point metres;            ///< Along those two, through the middle.
  Interval heights;
  bool is_cut_off = false;  ///< A surface goes well beyond those.
  std::string height_unit;  ///< Its symbol; empty if it is not known.
  std::string crs_name;
};

/// "m" for 1, "ft" for 0.3048; empty for 0.
std::string unit_symbol(double metres);

}  // namespace inspan
