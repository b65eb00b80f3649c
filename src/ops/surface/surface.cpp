// The operation that evaluates a model.

#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "inspan/trend.h"
#include "ops/catalog.h"
#include "ops/surface/picture.h"
#include "schema/description.h"
#include "terrain/attribute_columns.h"
#include "terrain/formats/documents.h"
#include "terrain/kind.h"
#include "terrain/placing.h"
#include "terrain/polynomial/maps.h"

namespace inspan {
namespace {

SourcePtr open_points(const SurfaceParameters& parameters, Job& job) {
  if (!parameters.points) return nullptr;
  const ReadOptions reading{.as_points = true,
                            .needs_heights = false,
                            .columns = parameters.columns,
                            .decimal = parameters.decimal,
                            .layer = parameters.layer,
                            .classes = parameters.classes};
  return parameters.points->source()->open(reading, job);
}

/// Gives crs to whichever of the model and the points states none.
void place_in_crs(Model& model, SourcePtr& points, const std::string& crs) {
  const std::string wkt = wkt_of(crs);
  const bool is_for_points = points != nullptr && points->crs().empty();
  if (is_for_points) points = with_crs(points, wkt, "the table of points");
  if (is_for_points && !model.crs.empty()) return;
  const Coordinates plane =
      with_crs({model.crs, model.units}, wkt, {model.x.origin(), model.y.origin()}, "the model");
  model.crs = plane.crs;
  model.units = plane.units;
}

/// `points` may be null.
Model model_for(std::string_view text, SourcePtr& points, const SurfaceParameters& parameters,
                Job& job) {
  Model model = read_model(text);
  if (parameters.extrapolate) {
    model.outline = nullptr;
    model.boundaries.clear();
  }
  if (parameters.crs) place_in_crs(model, points, *parameters.crs);
  if (parameters.geographic)
    model.units.plane = *parameters.geographic ? Units::Plane::degrees : Units::Plane::lengths;
  if (parameters.height_unit != "auto") model.units.up = metres_in(parameters.height_unit);
  if (parameters.xy_unit != "auto") model.units.set_across(metres_in(parameters.xy_unit));
  if (parameters.boundary) {
    model.boundaries.push_back(open_boundary(*parameters.boundary, parameters.boundary_layer,
                                             {model.crs, model.units}, job));
    static_cast<void>(extent_of(model));  // It throws if the boundary lies elsewhere.
  }
  return model;
}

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
  if (!parameters.bounds) return grid_of(model, parameters.cell);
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

void add_at_points(const Evaluator& evaluator, const SourcePtr& points,
                   const SurfaceParameters& parameters, Job& job, SurfaceResult& result) {
  const Array& table = result.values.emplace(evaluator.table_at(*points, job));
  result.count = static_cast<std::int64_t>(table.shape()[0]);
  AttributeColumns columns(*points, job);
  result.attributes = std::move(columns.json);
  const std::optional<std::vector<std::string>>& names = result.names = std::move(columns.names);
  if (parameters.features) result.features = Terrain(features_of(points, table, evaluator.model));
  if (!parameters.picture) return;
  std::vector<MapMarker> markers;
  if (table.shape()[0] <= MapSheet::kMostMarkers) {
    for (const Point place : evaluator.places_of(table, *points))
      markers.push_back({place, names ? names->at(markers.size()) : ""});
  }
  result.picture = surface_picture(evaluator, std::nullopt, markers, parameters, job);
}

void check_choices(const SurfaceParameters& parameters) {
  const bool is_new_grid = parameters.bounds || parameters.cell;
  const bool wants_grid = parameters.height || parameters.slope || parameters.aspect;
  if ((parameters.like && is_new_grid) ||
      (parameters.points && (parameters.like || is_new_grid || wants_grid))) {
    fail(ErrorCode::invalid_argument,
         "give only one of points, like, or bounds and cell; height, slope and aspect are grids");
  }
  if (!parameters.points &&
      (parameters.features || parameters.layer || !parameters.classes.empty()))
    fail(ErrorCode::invalid_argument, "features, layer and classes need points");
  if (parameters.boundary_layer && !parameters.boundary)
    fail(ErrorCode::invalid_argument, "boundary_layer needs boundary");
  check_picture_size(parameters.picture_size);
}

SurfaceResult evaluate(const std::vector<Value>& inputs, const SurfaceParameters& parameters,
                       Job& job) {
  check_choices(parameters);
  SourcePtr points = open_points(parameters, job);
  const Model model = model_for(std::get<std::string>(inputs[0]), points, parameters, job);
  SurfaceResult result;
  if (points != nullptr) {
    add_at_points(Evaluator(model), points, parameters, job, result);
    return result;
  }
  const Grid grid = grid_for(model, parameters, job);
  result.count = static_cast<std::int64_t>(grid.rows * grid.columns);
  const bool wants_others = parameters.slope || parameters.aspect || parameters.picture;
  if (parameters.height || !wants_others) result.height = Terrain(heights_on(model, grid));
  if (!wants_others) return result;
  const Evaluator evaluator(model);
  if (parameters.slope) result.slope = Terrain(evaluator.tilts_on(grid, &SlopeAspect::slope));
  if (parameters.aspect) result.aspect = Terrain(evaluator.tilts_on(grid, &SlopeAspect::aspect));
  if (parameters.picture) {
    result.picture = surface_picture(
        evaluator, parameters.like || parameters.bounds ? std::optional(grid) : std::nullopt, {},
        parameters, job);
  }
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

    setting("points", &P::points, kTerrain,
            "Evaluate at these: rows of x and y, or a GeoPackage, Shapefile, GeoJSON, LAS or LAZ");
    setting("columns", &P::columns, Parameter::Kind::text,
            "Of a text file of points: those of x and y");
    setting("like", &P::like, kTerrain, "Evaluate on this raster's grid");
    setting("bounds", &P::bounds, Parameter::Kind::text,
            "Of a new grid's cell centres: west,south,east,north; the data's unless given");
    number("cell", &P::cell, 1e-100, 1e100,
           "Its spacing; 500 cells along the longer side unless given");
    flag("extrapolate", &P::extrapolate,
         "Give values beyond the data's outline and the fit's boundary too");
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
    setting("crs", &P::crs, Parameter::Kind::words,
            "Of points or a model that state none: a code such as EPSG:4326, WKT or a PROJ string");
    setting("boundary", &P::boundary, kTerrain, kBoundaryHelp);
    setting("boundary_layer", &P::boundary_layer, Parameter::Kind::words, kBoundaryLayerHelp);
    setting("layer", &P::layer, Parameter::Kind::words, kLayerHelp);
    numbers("classes", &P::classes, 0, 255, kClassesHelp);
    setting("maps", &P::maps, Parameter::Kind::text,
            "In the picture: of height, slope, aspect and view; all unless given");
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);
    number("exaggeration", &P::exaggeration, 1e-6, 1e6, kExaggerationHelp);
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "Maps and a 3-D view, with any points"});
    output_on_request(&P::features, &R::features,
                      {"features", kPoints,
                       "The points with their values and attributes, as .gpkg, .geojson or .csv"});
    optional_output(&R::names, {"names", Kind::texts, "Of the points, if they have any", {"name"}});
    optional_output(&R::attributes,
                    {"attributes", kDocument, "Of the points: a list for each attribute"});
    layout({"picture"}, DType::uint8, 3);
    layout({"height", "slope", "aspect", "features"}, DType::float64, 2);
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
