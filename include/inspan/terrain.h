#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "inspan/api.h"
#include "inspan/array.h"

namespace inspan {

/// Where a grid lies, and what its files should say of it.
struct GridPlace {
  /// GDAL's: the corner of a cell is at x = [0] + column [1] + row [2], y = [3] + column [4] +
  /// row [5]. By default a cell's centre is at x = its column, y = its row.
  std::array<double, 6> transform = {-0.5, 1, 0, -0.5, 0, 1};
  std::string crs{};  ///< WKT.
  std::optional<double> no_data{};
  bool is_point_registered = false;
};

class TerrainSource;

/// Heights on a grid or at points. They are read or computed a part at a time, when needed, so the
/// arrays and files that they come from must stay as they are. Copies share them.
class INSPAN_API Terrain {
 public:
  /// Rows and columns; NaN for no data.
  static Terrain grid(const Array& heights, const GridPlace& place = {});
  /// Rows of x, y, z, and perhaps a weight.
  static Terrain points(const Array& rows);
  /// A raster, a file of points or polygons, a .npy file or saved sums. An operation opens it.
  static Terrain file(const std::filesystem::path& path);

  /// float64, laid out as `grid` or `points` takes it.
  [[nodiscard]] Array to_array() const;
  /// As .tif, .npy, .csv, .xyz, .gpkg or .geojson; whole or not at all.
  void write(const std::filesystem::path& path) const;

  /// Internal.
  explicit Terrain(std::shared_ptr<const TerrainSource> source) : source_(std::move(source)) {}
  [[nodiscard]] const std::shared_ptr<const TerrainSource>& source() const { return source_; }

 private:
  std::shared_ptr<const TerrainSource> source_;
};

}  // namespace inspan
