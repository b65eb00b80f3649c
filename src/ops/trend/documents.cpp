#include "ops/trend/documents.h"

#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;
constexpr std::string_view kModelFormat = "inspan-trend-model";
constexpr std::string_view kSumsFormat = "inspan-trend-sums";

/// [word][l][k]
Json matrix_json(const WideMatrix& matrix, int words) {
  std::vector planes(static_cast<std::size_t>(words),
                     std::vector(matrix.rows(), std::vector<double>(matrix.columns())));
  for (std::size_t word = 0; word < planes.size(); ++word) {
    for (std::size_t l = 0; l < matrix.rows(); ++l) {
      for (std::size_t k = 0; k < matrix.columns(); ++k) {
        planes[word][l][k] = matrix[l].at(k, static_cast<int>(word));
      }
    }
  }
  return planes;
}

WideMatrix matrix_in(const Json& json, std::size_t most_side) {
  const auto planes = json.get<std::vector<std::vector<std::vector<double>>>>();
  const std::size_t rows = planes.empty() ? 0 : planes[0].size();
  const std::size_t columns = rows == 0 ? 0 : planes[0][0].size();
  const auto is_even = [&](const auto& plane) {
    return plane.size() == rows &&
           std::ranges::all_of(plane, [&](const auto& row) { return row.size() == columns; });
  };
  if (columns == 0 || std::max(rows, columns) > most_side || planes.size() == 3 ||
      planes.size() > 4 || !std::ranges::all_of(planes, is_even)) {
    fail(ErrorCode::bad_input, "it is damaged: a table of numbers has the wrong shape");
  }
  WideMatrix matrix(rows, columns, static_cast<int>(planes.size()));
  for (std::size_t word = 0; word < planes.size(); ++word) {
    for (std::size_t l = 0; l < rows; ++l) {
      for (std::size_t k = 0; k < columns; ++k)
        matrix[l].at(k, static_cast<int>(word)) = planes[word][l][k];
    }
  }
  return matrix;
}

Interval axis_in(const Json& json) {
  const Interval axis{json.at(0).get<double>(), json.at(1).get<double>()};
  if (axis.low <= axis.high && axis.scale() > 1e-100 && axis.scale() < 1e100) return axis;
  fail(ErrorCode::bad_input, "it is damaged: an axis runs from {} to {}", axis.low, axis.high);
}

Json heading(std::string_view format, Interval x, Interval y, double base, const std::string& crs) {
  return {{"format", format},
          {"version", kVersion},
          {"basis", "chebyshev"},
          {"x", {x.low, x.high}},
          {"y", {y.low, y.high}},
          {"origin", {x.origin(), y.origin()}},
          {"scale", {x.scale(), y.scale()}},
          {"base", base},
          {"crs", crs}};
}

std::string line_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Read>
auto read_document(std::string_view text, std::string_view format, const char* what,
                   const Read& read) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > 16) fail(ErrorCode::bad_input, "it is nested too deeply");
    return true;
  };
  try {
    const Json whole = Json::parse(text, shallow);
    const Json& json = whole.contains("model") ? whole["model"] : whole;
    if (!json.is_object() || json.value("format", "") != format) {
      fail(ErrorCode::unsupported_format, "its format is not {}", format);
    }
    if (json.at("version") != kVersion) {
      fail(ErrorCode::unsupported_format, "its version is {}, and this inspan reads {}",
           quote(json["version"].dump()), kVersion);
    }
    return read(json);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail(ErrorCode::bad_input, "{}: it is damaged or is not JSON:{}", what,
         cause.substr(cause.find(']') + 1, 120));
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", what, error.what());
  }
}

Sums sums_in(const Json& json) {
  const WideMatrix weights = matrix_in(json.at("weights"), 2 * kMostDegree + 1);
  const WideMatrix heights = matrix_in(json.at("heights"), kMostDegree + 1);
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
  return sums;
}

}  // namespace

std::string model_document(const Fit& fit) {
  const Model& model = fit.model;
  Json json = heading(kModelFormat, model.x, model.y, model.base, model.crs);
  json["count"] = fit.count;
  json["rms"] = fit.figures.rms;
  json["converged"] = fit.figures.converged;
  json["coefficients"] = matrix_json(model.coefficients, model.coefficients.words());
  return line_of(json);
}

Model read_model(std::string_view text) {
  return read_document(text, kModelFormat, "the model", [](const Json& json) {
    return Model{axis_in(json.at("x")), axis_in(json.at("y")), json.at("base").get<double>(),
                 matrix_in(json.at("coefficients"), kMostDegree + 1),
                 json.at("crs").get<std::string>()};
  });
}

std::string sums_document(const Sums& sums) {
  Json json = heading(kSumsFormat, sums.x, sums.y, sums.base, sums.crs);
  json["count"] = sums.count;
  json["words"] = sums.words;
  json["squares"] = sums.squares.words;
  json["weights"] = matrix_json(sums.weights, sums.words);
  json["heights"] = matrix_json(sums.heights, sums.words);
  return line_of(json);
}

std::vector<Sums> read_sums(std::string_view text) {
  std::vector<Sums> parts;
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].empty()) continue;
    const std::string what = fmt::format("the sums on line {}", at + 1);
    parts.push_back(read_document(lines[at], kSumsFormat, what.c_str(), sums_in));
  }
  return parts;
}

}  // namespace inspan
