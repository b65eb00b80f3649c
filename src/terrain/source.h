#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/job.h"
#include "core/numbers.h"
#include "inspan/terrain.h"
#include "terrain/attributes.h"
#include "terrain/boundary.h"
#include "terrain/units.h"

namespace inspan {

struct Grid {
  [[nodiscard]] double x_at(std::size_t column, std::size_t row = 0) const {
    return along(0, column, row);
  }
  [[nodiscard]] double y_at(std::size_t row, std::size_t column = 0) const {
    return along(3, column, row);
  }
  [[nodiscard]] bool is_rotated() const {
    return place.transform[2] != 0 || place.transform[4] != 0;
  }
  /// Strips of this many rows keep memory small.
  [[nodiscard]] std::size_t strip_rows() const;

  std::size_t rows = 0;
  std::size_t columns = 0;
  GridPlace place{};
  bool fits_float32 = false;
  double height_unit = 0;      ///< Metres, if its file states or is to state that.
  std::size_t block_rows = 1;  ///< Its file is best read in multiples of this.
  bool is_one_strip = false;   ///< A device has all of it, which a part would not find there.

  /// The centre of a cell, on the axis whose part of the transform begins at `first`.
  [[nodiscard]] double along(std::size_t first, std::size_t column, std::size_t row) const {
    return place.transform[first] +
           (static_cast<double>(column) + 0.5) * place.transform[first + 1] +
           (static_cast<double>(row) + 0.5) * place.transform[first + 2];
  }
};

/// What an operation's parameters say of how to read its input.
struct ReadOptions {
  bool as_points = false;
  bool needs_heights = true;  ///< Otherwise x and y are enough, and z is 0.
  bool weighted = false;
  std::optional<std::string> columns{};
  std::optional<std::int64_t> band{};
  std::optional<double> no_data{};
  std::string decimal = "auto";  ///< Or "point" or "comma".
  std::optional<std::string> layer{};
  std::vector<std::int64_t> classes{};  ///< Of LAS, from 0 to 255. Empty: all but noise.
  bool as_boundary = false;             ///< Polygons are read where a file may have them.
};

/// Spark passes over a part whose error says so.
constexpr std::string_view kNoValidHeight = "the data has no valid height";

/// Those of some points: all of the first, then all of the next.
using AttributeValues = std::span<const AttributeValue>;

class TerrainSource;
using SourcePtr = std::shared_ptr<const TerrainSource>;

/// A grid, points, polygons or saved sums; or something that is one of those once it is opened.
class TerrainSource : public std::enable_shared_from_this<TerrainSource> {
 public:
  using TakePoints = std::function<void(const Array& points)>;
  using TakeFeatures = std::function<void(const Array& points, AttributeValues values)>;

  TerrainSource() = default;
  TerrainSource(const TerrainSource&) = delete;
  TerrainSource& operator=(const TerrainSource&) = delete;
  virtual ~TerrainSource() = default;

  virtual SourcePtr open(const ReadOptions& /*reading*/, Job& /*job*/) const {
    return shared_from_this();
  }

  /// Of a grid: float32 or float64. What is not finite is no data.
  virtual Array read_rows(Range rows, Job& job) const;
  /// Of points, in blocks: float64 rows of x, y, z and a weight. x and y are finite; z need not be.
  virtual void read_points(const TakePoints& take, Job& job) const;
  /// What its points carry beside their coordinates. A text file is read to find out.
  virtual std::vector<Attribute> attributes(Job& /*job*/) const { return {}; }
  /// The same points as read_points gives, with the values of those.
  virtual void read_features(const TakeFeatures& take, Job& job) const;
  /// For points that have a way to become a grid; else null.
  virtual SourcePtr as_grid(Job& /*job*/) const { return nullptr; }

  /// WKT, or empty.
  [[nodiscard]] const std::string& crs() const { return grid ? grid->place.crs : points_crs; }

  std::optional<Grid> grid;
  std::vector<Polygon> polygons;
  std::string points_crs;  ///< Also of polygons.
  Point first_point;       ///< 0 where it is not known.
  bool lists_z = true;     ///< Whether a table of its points has a column of that name.
  std::optional<std::string> saved_sums;
  Units units;
};

constexpr std::size_t kPointWidth = 4;
constexpr std::size_t kPointsInBlock = std::size_t{1} << 18;
/// Up to this much is kept between the passes of a fit: of a file's values, and of a grid on a
/// device.
constexpr std::size_t kMaxTerrainBytesKept = 256 * kMebibyte;

/// Becomes a grid or points as the reading says. `after_reading` may let go of its memory.
SourcePtr source_of_array(const Array& array, const GridPlace& place, bool is_points,
                          std::function<void()> after_reading = {});
SourcePtr computed_grid(const Grid& grid, std::function<Array(Range rows, Job&)> rows);
SourcePtr computed_points(std::function<void(const TerrainSource::TakePoints&, Job&)> read,
                          Point first);

/// Of numbers that are whole rows of kPointWidth.
Array points_array(const std::vector<double>& numbers);
/// Shares them.
Array rows_of(const Array& array, Range rows);
Array as_float64(const Array& array);
/// The centres of the rows' cells as points, with the heights and weights if there are any.
Array centres_of(const Grid& grid, Range rows, const Array& heights = {},
                 const Array& weights = {});

/// Calls `take` with each strip of a grid, in order.
void for_each_strip(const TerrainSource& source, Job& job,
                    const std::function<void(Range rows, const Array& heights)>& take);
/// All of an opened source, as Terrain::to_array gives it.
Array array_of(const TerrainSource& source, Job& job);

}  // namespace inspan
