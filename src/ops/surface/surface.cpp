// The operation that evaluates a model.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "core/text.h"
#include "inspan/trend.h"
#include "ops/catalog.h"
#include "ops/surface/ground.h"
#include "schema/description.h"
#include "terrain/formats/documents.h"
#include "terrain/kind.h"
#include "terrain/polynomial/maps.h"

namespace inspan {
namespace {

constexpr std::size_t kAnglesInPart = 4096;

Model model_for(std::string_view text, const SurfaceParameters& parameters) {
  Model model = read_model(text);
  if (parameters.extrapolate) model.outline = nullptr;
  if (parameters.geographic)
    model.units.plane = *parameters.geographic ? Units::Plane::degrees : Units::Plane::lengths;
  if (parameters.height_unit != "auto") model.units.up = metres_in(parameters.height_unit);
  if (parameters.xy_unit != "auto") model.units.set_across(metres_in(parameters.xy_unit));
  return model;
}

struct Evaluator {
  explicit Evaluator(const Model& given)
      : model(given),
        along_x(given.slope_along(false)),
        along_y(given.slope_along(true)),
        ground(given) {}

  Array table_at(const TerrainSource& source, Job& job) const {
    constexpr std::size_t kColumns = 5;
    std::vector<double> rows;
    std::atomic<std::size_t> outside = 0;
    source.read_points(
        [&](const Array& points) {
          const std::size_t count = points.shape()[0];
          const Array table = heights_at(std::array{&model, &along_x, &along_y}, points, job);
          const auto values = table.values<double>();
          const std::size_t first = rows.size();
          rows.resize(first + kColumns * count);
          job.parallel_for(count, kAnglesInPart, [&](Range part) {
            std::size_t masked = 0;
            for (std::size_t at = part.begin; at < part.end; ++at) {
              const double* point = &points.values<double>()[at * kPointWidth];
              const bool is_masked = model.outline != nullptr &&
                                     !model.outline->covers(model.own_x(point[0]), point[1]);
              const auto value = [&](std::size_t which) {
                return is_masked ? NAN : values[which * count + at];
              };
              const auto [slope, aspect] = ground.tilt(value(1), value(2), point[0], point[1]);
              std::ranges::copy(std::array{point[0], point[1], value(0), slope, aspect},
                                &rows[first + kColumns * at]);
              masked += is_masked ? 1 : 0;
            }
            outside += masked;
          });
        },
        job);
    if (outside > 0) {
      job.warn(
          fmt::format("{} points lie beyond the data's outline and have no value; see extrapolate",
                      outside.load()));
    }
    if (!ground.doubt().empty()) job.warn("there are no slopes and aspects, as " + ground.doubt());
    return Array::copy(rows, {rows.size() / kColumns, kColumns});
  }

  [[nodiscard]] Terrain tilts_on(Grid grid, double SlopeAspect::* which) const {
    if (!ground.doubt().empty()) fail(ErrorCode::invalid_argument, "{}", ground.doubt());
    grid.height_unit = 0;
    return Terrain(computed_grid(grid, [*this, grid, which](Range rows, Job& job) {
      const Array across = heights_on(along_x, grid)->read_rows(rows, job);
      const Array down = along_y.on_rows(grid, rows, job);
      Buffer<double> angles(across.size());
      job.parallel_for(angles.size(), kAnglesInPart, [&](Range part) {
        for (std::size_t at = part.begin; at < part.end; ++at) {
          const std::size_t row = rows.begin + at / grid.columns;
          const std::size_t column = at % grid.columns;
          angles[at] = ground.tilt(across.values<double>()[at], down.values<double>()[at],
                                   grid.x_at(column, row), grid.y_at(row, column)).*
                       which;
        }
      });
      return std::move(angles).into_array(across.shape());
    }));
  }

  Model model;
  Model along_x;
  Model along_y;
  Ground ground;
};

Grid grid_like(const Terrain& like, const Model& model, Job& job) {
  std::optional<Grid> grid = like.source()->open({}, job)->grid;
  if (!grid) fail(ErrorCode::bad_input, "like must be a grid; give points as points");
  const std::string& crs = grid->place.crs;
  if (!crs.empty() && crs != model.crs &&
      (model.crs.empty()
           ? model.units.plane == Units::Plane::degrees && !is_geographic(crs)
           : !Crs(crs).has_plane_of(Crs(model.crs), model.x.origin(), model.y.origin()))) {
    fail(ErrorCode::invalid_argument,
         "like is in {}, and the model in {}; reproject the data or the grid, as with gdalwarp "
         "-t_srs",
         Crs(crs).name(), model.crs.empty() ? "degrees" : Crs(model.crs).name());
  }
  if (crs.empty() && grid->place.transform != GridPlace().transform) grid->place.crs = model.crs;
  grid->height_unit = model.units.up;
  return std::move(*grid);
}

Grid grid_for(const Model& model, const SurfaceParameters& parameters, Job& job) {
  if (parameters.like) return grid_like(*parameters.like, model, job);
  if (!parameters.bounds) return grid_over(model.x, model.y, parameters.cell, model);
  std::vector<double> sides;
  for (const std::string_view part : split(*parameters.bounds, ','))
    sides.push_back(parse_number<double>(part).value_or(NAN));
  if (sides.size() != 4 || sides[0] > sides[2] || sides[1] > sides[3] ||
      !std::isfinite(sides[2] - sides[0] + sides[3] - sides[1])) {
    fail(ErrorCode::invalid_argument, "bounds must be west,south,east,north, not {}",
         quote(*parameters.bounds));
  }
  return grid_over({sides[0], sides[2]}, {sides[1], sides[3]}, parameters.cell, model);
}

SurfaceResult evaluate(const std::vector<Value>& inputs, const SurfaceParameters& parameters,
                       Job& job) {
  const bool is_new_grid = parameters.bounds || parameters.cell;
  const bool wants_grid = parameters.height || parameters.slope || parameters.aspect;
  if ((parameters.like && is_new_grid) ||
      (parameters.points && (parameters.like || is_new_grid || wants_grid))) {
    fail(ErrorCode::invalid_argument,
         "give only one of points, like, or bounds and cell; height, slope and aspect are grids");
  }
  const Model model = model_for(std::get<std::string>(inputs[0]), parameters);
  SurfaceResult result;
  if (parameters.points) {
    const ReadOptions reading{.as_points = true,
                              .needs_heights = false,
                              .columns = parameters.columns,
                              .decimal = parameters.decimal};
    const SourcePtr points = parameters.points->source()->open(reading, job);
    if (points->units.plane == Units::Plane::degrees && !model.crs.empty() &&
        model.units.plane != Units::Plane::degrees) {
      fail(ErrorCode::bad_input,
           "the points are longitudes and latitudes, and the model is in {}; reproject them",
           Crs(model.crs).name());
    }
    const double across = model.crs.empty()
                              ? model.units.across
                              : (points->units.across > 0 ? Crs(model.crs).across : 0);
    if (across > 0 && points->units.across > 0 &&
        std::abs(points->units.across / across - 1) > 1e-4)
      fail(ErrorCode::bad_input, "the points are in units of {} m, and the model in units of {} m",
           points->units.across, across);
    result.values = Evaluator(model).table_at(*points, job);
    result.count = static_cast<std::int64_t>(result.values->shape()[0]);
    return result;
  }
  const Grid grid = grid_for(model, parameters, job);
  result.count = static_cast<std::int64_t>(grid.rows * grid.columns);
  if (parameters.height || !wants_grid) result.height = Terrain(heights_on(model, grid));
  if (!parameters.slope && !parameters.aspect) return result;
  const Evaluator evaluator(model);
  if (parameters.slope) result.slope = evaluator.tilts_on(grid, &SlopeAspect::slope);
  if (parameters.aspect) result.aspect = evaluator.tilts_on(grid, &SlopeAspect::aspect);
  return result;
}

std::vector<Sample> surface_samples() {
  const std::string model =
      R"({"format":"inspan-trend-model","version":1,"x":[0,36],"y":[0,20],)"
      R"("base":120,"crs":"","coefficients":[[[3,-8,2,0.5],[5,1.5,-4,1],[-2,0.25,3,-1]]]})";
  std::vector<double> points;
  for (int at = 0; at < 37; ++at)
    points.insert(points.end(), {0.5 + 0.95 * at, 0.25 + at * 7 % 20, 0});
  const Array cells = Array::copy(std::vector<double>(21 * 37), {21, 37});
  const auto sample = [&](const char* name, Values arguments) {
    arguments["model"] = model;
    return Sample{.name = name,
                  .arguments = std::move(arguments),
                  .relative_tolerance = 1e-12,
                  .is_cpu_only = true};
  };
  return {sample("points", {{"points", Object(Terrain::points(Array::copy(points, {37, 3})))}}),
          sample("grid", {{"like", Object(Terrain::grid(cells))},
                          {"height", true},
                          {"slope", true},
                          {"aspect", true}})};
}

class SurfaceDescription final : public Description<SurfaceParameters, SurfaceResult> {
 public:
  SurfaceDescription()
      : Description("surface", "Evaluate a trend's model, with slope and aspect", evaluate) {
    using P = SurfaceParameters;
    using R = SurfaceResult;
    using Kind = Output::Kind;
    input("model", kDocument, "A model from trend, or its whole result as JSON");

    setting("points", &P::points, kTerrain, "Evaluate at these: rows of x and y");
    setting("columns", &P::columns, Parameter::Kind::text,
            "Of a text file of points: those of x and y");
    setting("like", &P::like, kTerrain, "Evaluate on this raster's grid");
    setting("bounds", &P::bounds, Parameter::Kind::text,
            "Of a new grid's cell centres: west,south,east,north; the data's unless given");
    number("cell", &P::cell, 1e-100, 1e100,
           "Its spacing; 500 cells along the longer side unless given");
    flag("extrapolate", &P::extrapolate, "Give values beyond the data's outline too");
    flag("geographic", &P::geographic, "x and y are degrees; automatic means as the model says");

    optional_output(&R::values, {"values",
                                 Kind::table,
                                 "For points; angles in degrees",
                                 {"x", "y", "height", "slope", "aspect"}});
    output(&R::count, {"count", Kind::integer, "Points or cells"});
    output_on_request(&P::height, &R::height,
                      {"height", kTerrain, "On the grid; given if nothing else is asked for"});
    output_on_request(&P::slope, &R::slope,
                      {"slope", kTerrain, "On the grid, in degrees from the level"});
    output_on_request(
        &P::aspect, &R::aspect,
        {"aspect", kTerrain, "On the grid: the way down, in degrees clockwise from north"});
    choice("decimal", &P::decimal, {"auto", "point", "comma"},
           "Of a text file of points: its decimal mark");
    choice("height_unit", &P::height_unit, {"auto", "m", "ft", "us-ft", "km", "cm", "mm"},
           "Of the heights, instead of what the model says");
    choice("xy_unit", &P::xy_unit, {"auto", "m", "ft", "us-ft", "km", "cm", "mm"},
           "Of x and y, where no CRS states it");
    layout({"height", "slope", "aspect"}, DType::float64, 2);
    limits({"A grid that is returned must fit in half the memory"});
    example({{"model", "@model.json"}, {"slope", "true"}});
    samples(surface_samples);
  }
};

}  // namespace

const Operation& surface_operation() {
  return described<SurfaceDescription>().operation();
}

SurfaceResult surface(const std::string& model, const SurfaceParameters& parameters,
                      const RunOptions& options) {
  return described<SurfaceDescription>().call({model}, parameters, options);
}

}  // namespace inspan
