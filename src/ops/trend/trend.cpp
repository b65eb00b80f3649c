#include <algorithm>
#include <limits>
#include <numeric>

#include "core/fail.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "inspan/trend.h"
#include "ops/catalog.h"
#include "ops/trend/bounding.h"
#include "ops/trend/documents.h"
#include "ops/trend/pictures.h"
#include "ops/trend/residuals.h"
#include "ops/trend/samples.h"
#include "ops/trend/sum_tasks.h"
#include "ops/trend/survey.h"
#include "schema/description.h"
#include "terrain/attribute_columns.h"
#include "terrain/formats/crs.h"
#include "terrain/kind.h"
#include "terrain/placing.h"

namespace inspan {

Values fields_of(const TrendFit& fit) {
  return {{"degree_x", fit.degree_x},
          {"degree_y", fit.degree_y},
          {"terms", fit.terms},
          {"rank", fit.rank},
          {"rms", fit.rms},
          {"r2", fit.r2},
          {"converged", fit.converged},
          {"cv_rms", fit.cv_rms ? Value(*fit.cv_rms) : Value()},
          {"method", fit.method}};
}

namespace {

constexpr std::int64_t kUsualDegree = 3;
/// Of the heights' deviation: the most that float64 may lose in evaluating monomials.
constexpr double kMonomialTolerance = 1e-6;

std::vector<Degrees> degrees_of(const TrendParameters& parameters) {
  const auto* total = std::get_if<std::int64_t>(&parameters.total);
  const bool is_total = total != nullptr ? *total != 0 : std::get<bool>(parameters.total);
  std::vector<std::int64_t> list = parameters.degree;
  if (total != nullptr && *total > 1 && !list.empty() && list != std::vector{*total}) {
    fail(ErrorCode::invalid_argument, "total is {}, and degree is another; give only one number",
         *total);
  }
  if (list.empty()) list.push_back(total != nullptr ? *total : kUsualDegree);
  if (parameters.cross_validate && list.size() == 1 &&
      !(parameters.degree_x && parameters.degree_y)) {
    list.resize(static_cast<std::size_t>(list[0]) + 1);
    std::iota(list.begin(), list.end(), 0);
  }
  std::vector<Degrees> all;
  for (const std::int64_t degree : list) {
    Degrees& one =
        all.emplace_back(Degrees{static_cast<std::size_t>(parameters.degree_x.value_or(degree)),
                                 static_cast<std::size_t>(parameters.degree_y.value_or(degree))});
    if (is_total) one.total = std::max(one.x, one.y);
  }
  return all;
}

SourcePtr open_data(const Value& input, const TrendParameters& parameters, Job& job) {
  const auto* data = object_if<Terrain>(input);
  if ((data != nullptr) == parameters.points.has_value()) {
    fail(ErrorCode::invalid_argument, "trend needs either its input 'data' or points");
  }
  const ReadOptions reading{.as_points = data == nullptr,
                            .weighted = parameters.weighted,
                            .columns = parameters.columns,
                            .band = parameters.band,
                            .no_data = parameters.no_data,
                            .decimal = parameters.decimal,
                            .layer = parameters.layer,
                            .classes = parameters.classes};
  SourcePtr source = (parameters.points ? *parameters.points : *data).source()->open(reading, job);
  if (source->grid && parameters.weighted && !parameters.weights) {
    fail(ErrorCode::invalid_argument, "weighted is for points; a grid takes a grid of weights");
  }
  if (source->saved_sums &&
      (parameters.robust || parameters.cross_validate || parameters.residual ||
       parameters.residual_grid || parameters.attributes || parameters.weights)) {
    fail(ErrorCode::invalid_argument,
         "robust, cross_validate, residual, attributes and weights need the data, not its sums");
  }
  if (parameters.boundary_layer && !parameters.boundary)
    fail(ErrorCode::invalid_argument, "boundary_layer needs boundary");
  if (!parameters.crs || source->saved_sums) return source;
  return with_crs(source, wkt_of(*parameters.crs), "the data");
}

Units with_given(Units units, const TrendParameters& parameters) {
  if (parameters.geographic)
    units.plane = *parameters.geographic ? Units::Plane::degrees : Units::Plane::lengths;
  if (parameters.height_unit != "auto") units.up = metres_in(parameters.height_unit);
  if (parameters.xy_unit != "auto") units.set_across(metres_in(parameters.xy_unit));
  units.is_depth = parameters.depth.value_or(units.is_depth);
  return units;
}

void add_monomials(const Fit& fit, const std::string& wanted, TrendResult& result) {
  if (wanted == "none") return;
  const Monomials monomials = monomials_of(fit.unrounded, wanted != "raw");
  if (monomials.error <= kMonomialTolerance * fit.deviation + 1e-14 * std::abs(fit.model.base)) {
    result.coefficients = monomials.coefficients;
    result.origin = Array::copy(monomials.origin, {2});
    result.scale = Array::copy(monomials.scale, {2});
  } else if (wanted != "auto") {
    fail(ErrorCode::invalid_argument,
         "as {} monomials this surface would be off by up to {:.2g} in float64; use {}the model",
         wanted, monomials.error, wanted == "raw" ? "scaled ones or " : "a lower degree or ");
  }
}

void add_maps(const std::vector<Fit>& fits, const Fit& chosen, const Observations* data,
              const TrendParameters& parameters, Job& job, TrendResult& result) {
  const ProfileScope scope(job.profiler(), "maps");
  const Model& model = chosen.model;
  const SourcePtr source = data != nullptr ? data->source() : nullptr;
  const std::optional<Grid> own = data != nullptr ? source->grid : std::nullopt;
  const bool keeps_holes = own && !parameters.cell && !parameters.extrapolate;
  if (parameters.trend) {
    const Grid grid = own && !parameters.cell ? *own : grid_of(model, parameters.cell);
    result.trend =
        Terrain(keeps_holes ? beside_data(model, source, false) : heights_on(model, grid));
  }
  if (source != nullptr) {
    const SourcePtr residual = residual_of(model, source, parameters.cell);
    if (parameters.residual) result.residual = Terrain(residual);
    if (parameters.residual_grid)
      result.residual_grid = Terrain(own ? residual : residual->as_grid(job));
    if (parameters.attributes)
      result.attributes = AttributeColumns(*source, job).json.value_or("{}\n");
  }
  if (parameters.picture) result.picture = picture_of(fits, data, parameters, job);
}

TrendResult sums_only(const Sums& sums, const TrendParameters& parameters) {
  if (parameters.model || parameters.trend || parameters.residual || parameters.picture ||
      parameters.residual_grid || parameters.attributes || parameters.robust ||
      parameters.cross_validate) {
    fail(ErrorCode::invalid_argument,
         "sums are saved instead of a fit, so nothing else can be asked for");
  }
  TrendResult result;
  result.count = static_cast<std::int64_t>(sums.count);
  result.sums = sums_document(sums);
  return result;
}

Observations observe(const SourcePtr& source, const BoundaryPtr& boundary, const Units& units,
                     const TrendParameters& parameters, Job& job) try {
  return {boundary != nullptr ? clipped_to(source, boundary) : source,
          parameters.weights ? parameters.weights->source()->open({}, job) : nullptr, units, job};
} catch (const Error& error) {
  if (boundary == nullptr || error.what() != kNoValidHeight) throw;
  fail(error.code(), "{} within {}", kNoValidHeight, boundary->whereabouts());
}

TrendResult fit_trend(const std::vector<Value>& inputs, const TrendParameters& parameters,
                      Job& job) {
  if (parameters.sum_words == 3) fail(ErrorCode::invalid_argument, "sum_words must be 1, 2 or 4");
  const FitChoice choice{degrees_of(parameters), parameters.robust, parameters.cross_validate,
                         parameters.monomials == "raw"};
  const SourcePtr source = open_data(inputs[0], parameters, job);
  if (parameters.picture) trend_themes(parameters, !source->saved_sums, choice.degrees.size());
  std::optional<Observations> data;
  BoundaryPtr boundary;
  std::vector<Fit> fits;
  if (const std::optional<std::string>& saved = source->saved_sums; saved) {
    std::vector<Sums> parts = read_sums(*saved);
    for (Sums& part : parts) part.units = with_given(part.units, parameters);
    Sums sums = merge(std::move(parts), job);
    boundary = place_sums(sums, parameters, job);
    if (parameters.sums) return sums_only(sums, parameters);
    fits = fit_all(sums, choice, job);
  } else {
    const Units units = with_given(source->units, parameters);
    if (parameters.boundary)
      boundary = open_boundary(*parameters.boundary, parameters.boundary_layer,
                               {source->crs(), units}, job);
    data.emplace(observe(source, boundary, units, parameters, job));
    const auto check_heights = [&] {
      if (parameters.no_data == kNoMark) return;
      refuse_undeclared_marks(
          *data, parameters.sums ? height_range_of(*data, job) : data->heights_seen(), job);
    };
    check_heights();
    const Degrees greatest = greatest_of(choice.degrees);
    const std::size_t degree = std::max(greatest.x, greatest.y);
    if (parameters.depth) data->units.is_depth = *parameters.depth;
    if (parameters.sums) {
      Sums sums = add_up(*data, {}, greatest, static_cast<int>(parameters.sum_words), job);
      sums.outline = std::make_shared<Outline>(outline_of(*data, sums.count, degree, job));
      return sums_only(sums, parameters);
    }
    fits = fit_all(*data, choice, job);
    check_heights();  // The fit has shown more of them.
    const auto outline =
        std::make_shared<const Outline>(outline_of(*data, fits[0].count, degree, job));
    for (Fit& fit : fits) fit.model.outline = outline;
  }

  const Fit& chosen =
      !parameters.cross_validate
          ? fits.back()
          : *std::ranges::min_element(fits, {}, [](const Fit& fit) { return fit.figures.cv_rms; });
  TrendResult result;
  std::ranges::transform(fits, std::back_inserter(result.fits), &Fit::figures);
  result.count = static_cast<std::int64_t>(chosen.count);
  result.rms = chosen.figures.rms;
  result.r2 = chosen.figures.r2;
  result.rank = chosen.figures.rank;
  result.converged = chosen.figures.converged;
  const bool is_filled = boundary != nullptr && data && !source->grid;
  for (Fit& fit : fits) {
    if (boundary != nullptr) fit.model.boundaries = {boundary};
  }
  if (is_filled && !parameters.extrapolate) check_filling(chosen.model, *boundary, job);
  result.model = model_document(chosen, is_filled);
  for (Fit& fit : fits) {
    if (parameters.extrapolate || is_filled) fit.model.outline = nullptr;
  }
  add_monomials(chosen, parameters.monomials, result);
  add_maps(fits, chosen, data ? &*data : nullptr, parameters, job, result);
  return result;
}

using Kind = Output::Kind;

Output fits_output() {
  return {.name = "fits",
          .kind = Kind::records,
          .help = "One for each degree",
          .fields = {{"degree_x", Kind::integer, "The highest power of x"},
                     {"degree_y", Kind::integer, "The highest power of y"},
                     {"terms", Kind::integer, "How many coefficients it has"},
                     {"rank", Kind::integer, "How many of them the data tells apart"},
                     {"rms", Kind::real, "Its residual"},
                     {"r2", Kind::real, "The share of the variance that it explains"},
                     {"converged", Kind::flag, "Whether it is sure to be the minimum"},
                     {.name = "cv_rms",
                      .kind = Kind::real,
                      .help = "Its residual on data that was held out",
                      .may_be_absent = true},
                     {"method", Kind::text, "How it was found"}},
          .record = "TrendFit"};
}

class TrendDescription final : public Description<TrendParameters, TrendResult> {
 public:
  TrendDescription() : Description("trend", "Fit a polynomial surface to terrain", fit_trend) {
    using P = TrendParameters;
    using R = TrendResult;
    constexpr double kMost = kMaxDegree;
    constexpr double kLargest = std::numeric_limits<double>::max();
    optional_input("data", kTerrain,
                   "A raster; points as text, GeoPackage, Shapefile, GeoJSON, LAS or LAZ; a .npy "
                   "file; or saved sums");

    numbers("degree", &P::degree, 0, kMost,
            "In each variable; 3 unless given. Several make a sweep");
    number("degree_x", &P::degree_x, 0, kMost, "In x, instead of degree");
    number("degree_y", &P::degree_y, 0, kMost, "In y, instead of degree");
    flag_or_number("total", &P::total, kMost,
                   "Bound the sum of the two powers instead; may be given the degree");
    flag("robust", &P::robust, "Give outliers little or no weight");
    flag("cross_validate", &P::cross_validate,
         "Choose among the degrees, or from 0 up to a single one");
    flag("weighted", &P::weighted, "The points have a fourth column of weights");
    setting("weights", &P::weights, kTerrain, "For a grid: a grid of weights");
    setting("points", &P::points, kTerrain, "Instead of data: rows of x, y, z");
    setting("columns", &P::columns, Parameter::Kind::text,
            "Of a text file: those of x, y, z and any weight, by name or from 1, as 2,3,4. Of "
            "features: the attributes of z and any weight");
    number("band", &P::band, 1, 65535,
           "Of a raster; the first unless given. 1 also says that an array of three columns is a "
           "grid");
    number("no_data", &P::no_data, -kLargest, kLargest,
           "A stored value that marks a missing height, beside the file's own");
    choice("monomials", &P::monomials, {"auto", "scaled", "raw", "none"},
           "The coefficients: 'raw' in x and y themselves; 'auto' gives scaled ones if they are "
           "accurate");
    flag("extrapolate", &P::extrapolate,
         "Do not mask the maps outside the data, but only outside any boundary");
    number("cell", &P::cell, 1e-100, 1e100,
           "The spacing of the trend's grid, instead of the data's own; also of points' "
           "residual_grid");
    choice("style", &P::style, {"shaded", "grey"}, "Of the picture's map of the heights");
    number("sum_words", &P::sum_words, 1, 4,
           "Doubles in each saved sum: 1, which devices can make, 2 or 4");

    output(&R::fits, fits_output());
    output(&R::count, {"count", Kind::integer, "Valid points"});
    optional_output(&R::rms, {"rms", Kind::real, "The root mean square residual of the model"});
    optional_output(&R::r2, {"r2", Kind::real, "The share of the variance that it explains"});
    optional_output(&R::rank,
                    {"rank", Kind::integer, "How many of its terms the data tells apart"});
    optional_output(&R::converged,
                    {"converged", Kind::flag, "False if the minimum may have been missed"});
    optional_output(&R::coefficients, {"coefficients", kArray, "[k][l] is that of u^k v^l"});
    optional_output(&R::origin, {"origin", kArray, "u = (x - origin[0]) / scale[0], and v alike"});
    optional_output(&R::scale, {"scale", kArray, "See origin"});
    output_on_request(
        &P::model, &R::model,
        {"model", kDocument, "The surface, for the operation surface; given in any case"});
    output_on_request(&P::trend, &R::trend, {"trend", kTerrain, "The surface on a grid"});
    output_on_request(
        &P::residual, &R::residual,
        {"residual", kGridOrPoints,
         "The data less the surface; of points, with their attributes, or as .tif a grid"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "Maps and a 3-D view for each degree"});
    output_on_request(
        &P::sums, &R::sums,
        {"sums", kDocument, "Instead of a fit: this part's sums, to be merged with others"});

    choice("decimal", &P::decimal, {"auto", "point", "comma"},
           "Of a text file: its decimal mark; the other may then part thousands");
    flag("geographic", &P::geographic,
         "x and y are degrees; automatic means as the CRS or the header says");
    choice("height_unit", &P::height_unit, {"auto", "m", "ft", "us-ft", "km", "cm", "mm"},
           "Of z, instead of what the file says");
    flag("depth", &P::depth, "z grows downwards; automatic means as the CRS or the header says");
    choice("xy_unit", &P::xy_unit, {"auto", "m", "ft", "us-ft", "km", "cm", "mm"},
           "Of x and y, where no CRS states it");
    setting("crs", &P::crs, Parameter::Kind::words,
            "Of data that states none: a code such as EPSG:32632, WKT or a PROJ string");
    setting("boundary", &P::boundary, kTerrain, kBoundaryHelp);
    setting("boundary_layer", &P::boundary_layer, Parameter::Kind::words, kBoundaryLayerHelp);
    setting("layer", &P::layer, Parameter::Kind::words, kLayerHelp);
    numbers("classes", &P::classes, 0, 255, kClassesHelp);
    setting(
        "maps", &P::maps, Parameter::Kind::text,
        "In the picture: of height, residual and view; all, or for a sweep all but the residual");
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);
    number("exaggeration", &P::exaggeration, 1e-6, 1e6, kExaggerationHelp);
    output_on_request(&P::residual_grid, &R::residual_grid,
                      {"residual_grid", kTerrain, "The residual as a grid, also of points"});
    output_on_request(
        &P::attributes, &R::attributes,
        {"attributes", kDocument, "Of the residual's points: a list for each attribute"});
    kernel(sums_kernel());
    layout({"picture"}, DType::uint8, 3);
    layout({"coefficients", "trend", "residual", "residual_grid"}, DType::float64, 2);
    layout({"origin", "scale"}, DType::float64, 1);
    limits({"The degree is at most 40 in each variable",
            "A grid of points' residuals has at most 2^27 cells"});
    example({{"data", "@heights.tif"}, {"degree", "8"}});
    samples(trend_samples);
  }
};

}  // namespace

const Operation& trend_operation() {
  return described<TrendDescription>().operation();
}

TrendResult trend(const Terrain& data, const TrendParameters& parameters,
                  const RunOptions& options) {
  return described<TrendDescription>().call({Object(data)}, parameters, options);
}

}  // namespace inspan
