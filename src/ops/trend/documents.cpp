#include "ops/trend/documents.h"

#include "core/fail.h"
#include "core/text.h"
#include "io/json_tree.h"
#include "terrain/formats/documents.h"

namespace inspan {
namespace {

Sums sums_in(const Json& json) {
  const MultiDoubleMatrix weights = matrix_in(json.at("weights"), 2 * kMaxDegree + 1);
  const MultiDoubleMatrix heights = matrix_in(json.at("heights"), kMaxDegree + 1);
  const int words = json.at("words").get<int>();
  Sums sums(axis_in(json.at("x")), axis_in(json.at("y")), json.at("base").get<double>(),
            {heights.columns() - 1, heights.rows() - 1}, words);
  if (weights.rows() != sums.weights.rows() || weights.columns() != sums.weights.columns() ||
      !(weights[0].at(0) > 0) || (words != 1 && words != 2 && words != 4) ||
      !json.at("count").is_number_unsigned()) {
    fail(ErrorCode::bad_input, "it is damaged: its parts do not agree");
  }
  sums.weights = weights.resized(weights.rows(), weights.columns(), 4);
  sums.heights = heights.resized(heights.rows(), heights.columns(), 4);
  sums.squares.words = json.at("squares").get<std::array<double, 4>>();
  sums.count = json.at("count").get<std::size_t>();
  sums.crs = json.at("crs").get<std::string>();
  sums.units = units_in(json);
  sums.outline = outline_in(json);
  return sums;
}

}  // namespace

std::string model_document(const Fit& fit, bool is_filled) {
  const Model& model = fit.model;
  Json json = document_heading(kModelFormat, model.x, model.y, model.base, model.crs, model.units,
                               *model.outline);
  if (!model.boundaries.empty()) json["boundary"] = boundary_json(*model.boundaries[0], is_filled);
  json["count"] = fit.count;
  json["rms"] = fit.figures.rms;
  json["converged"] = fit.figures.converged;
  json["coefficients"] = matrix_json(model.coefficients, model.coefficients.words());
  return finished_document(std::move(json));
}

std::string sums_document(const Sums& sums) {
  Json json =
      document_heading(kSumsFormat, sums.x, sums.y, sums.base, sums.crs, sums.units, *sums.outline);
  json["count"] = sums.count;
  json["words"] = sums.words;
  json["squares"] = sums.squares.words;
  json["weights"] = matrix_json(sums.weights, sums.words);
  json["heights"] = matrix_json(sums.heights, sums.words);
  return finished_document(std::move(json));
}

std::vector<Sums> read_sums(std::string_view text) {
  std::vector<Sums> parts;
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].empty()) continue;
    const std::string what = fmt::format("the sums on line {}", at + 1);
    read_trend_document(lines[at], kSumsFormat, what,
                        [&](const Json& json) { parts.push_back(sums_in(json)); });
  }
  return parts;
}

}  // namespace inspan
