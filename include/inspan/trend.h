#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inspan/box.h"
#include "inspan/run.h"
#include "inspan/terrain.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct TrendParameters {
  std::vector<std::int64_t> degree{};  ///< Several make a sweep. Empty: 3.
  std::optional<std::int64_t> degree_x{};
  std::optional<std::int64_t> degree_y{};
  std::variant<bool, std::int64_t> total = false;  ///< A number stands for `degree` too.
  bool robust = false;
  bool cross_validate = false;
  bool weighted = false;
  std::optional<Terrain> weights{};
  std::optional<Terrain> points{};
  std::optional<std::string> columns{};
  std::optional<std::int64_t> band{};
  std::optional<double> no_data{};
  std::string monomials = "auto";
  bool extrapolate = false;
  std::optional<double> cell{};
  std::string style = "shaded";
  std::int64_t sum_words = 2;

  // Each asks for the output of the same name. The model is given in any case.
  bool model = false;
  bool trend = false;
  bool residual = false;
  bool picture = false;
  bool sums = false;

  std::string decimal = "auto";
  std::optional<bool> geographic{};
  std::string height_unit = "auto";
  std::optional<bool> depth{};
  std::string xy_unit = "auto";

  std::optional<std::string> crs{};
  std::optional<Terrain> boundary{};
  std::optional<std::string> boundary_layer{};
  std::optional<std::string> layer{};
  std::vector<std::int64_t> classes{};
  std::optional<std::string> maps{};  ///< "height,residual,view"
  std::optional<Size> picture_size{};
  std::optional<double> exaggeration{};
  bool residual_grid = false;
  bool attributes = false;
};

struct TrendFit {
  std::int64_t degree_x = 0;
  std::int64_t degree_y = 0;
  std::int64_t terms = 0;
  std::int64_t rank = 0;
  double rms = 0;
  double r2 = 0;
  bool converged = false;
  std::optional<double> cv_rms{};
  std::string method{};
};

/// The fields from `rms` on are those of the best fit by cross-validation, or else of the last.
struct TrendResult : Result {
  std::vector<TrendFit> fits;  ///< None if only sums were asked for.
  std::int64_t count = 0;
  std::optional<double> rms;
  std::optional<double> r2;
  std::optional<std::int64_t> rank;
  std::optional<bool> converged;
  std::optional<Array> coefficients;  ///< [k][l] is that of u^k v^l.
  std::optional<Array> origin;        ///< u = (x - origin[0]) / scale[0], and v alike.
  std::optional<Array> scale;
  std::optional<std::string> model;
  std::optional<Terrain> trend;
  std::optional<Terrain> residual;
  Array picture;
  std::optional<std::string> sums;
  std::optional<Terrain> residual_grid;
  std::optional<std::string> attributes;  ///< JSON: a list for each, in the residual's order.
};

/// Fits a polynomial surface by least squares.
INSPAN_API TrendResult trend(const Terrain& data, const TrendParameters& parameters = {},
                             const RunOptions& options = {});

struct SurfaceParameters {
  std::optional<Terrain> points{};
  std::optional<std::string> columns{};
  std::optional<Terrain> like{};
  std::optional<std::string> bounds{};  ///< "west,south,east,north"
  std::optional<double> cell{};
  bool extrapolate = false;
  std::optional<bool> geographic{};

  // For a grid. With none of them set, the height is given.
  bool height = false;
  bool slope = false;
  bool aspect = false;

  std::string decimal = "auto";
  std::string height_unit = "auto";
  std::string xy_unit = "auto";

  std::optional<std::string> crs{};
  std::optional<Terrain> boundary{};
  std::optional<std::string> boundary_layer{};
  std::optional<std::string> layer{};
  std::vector<std::int64_t> classes{};
  std::optional<std::string> maps{};  ///< "height,slope,aspect,view"
  std::optional<Size> picture_size{};
  std::optional<double> exaggeration{};
  bool picture = false;
  bool features = false;
};

struct SurfaceResult : Result {
  std::optional<Array> values;  ///< For points: rows of x, y, height, slope, aspect.
  std::int64_t count = 0;
  std::optional<Terrain> height;
  std::optional<Terrain> slope;
  std::optional<Terrain> aspect;
  Array picture;
  std::optional<Terrain> features;  ///< The points with `values` and their attributes, to write.
  std::optional<std::vector<std::string>> names;
  std::optional<std::string> attributes;  ///< JSON: a list for each.
};

/// Evaluates a model, given as the text of TrendResult::model.
INSPAN_API SurfaceResult surface(const std::string& model, const SurfaceParameters& parameters = {},
                                 const RunOptions& options = {});

}  // namespace inspan
