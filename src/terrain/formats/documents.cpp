#include "terrain/formats/documents.h"

#include <algorithm>
#include <optional>

#include "core/fail.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "io/json_tree.h"

namespace inspan {
namespace {

constexpr int kDocumentVersion = 1;

}  // namespace

Json matrix_json(const MultiDoubleMatrix& matrix, int words) {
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

MultiDoubleMatrix matrix_in(const Json& json, std::size_t max_side) {
  const auto planes = json.get<std::vector<std::vector<std::vector<double>>>>();
  const std::size_t rows = planes.empty() ? 0 : planes[0].size();
  const std::size_t columns = rows == 0 ? 0 : planes[0][0].size();
  const auto is_even = [&](const auto& plane) {
    return plane.size() == rows &&
           std::ranges::all_of(plane, [&](const auto& row) { return row.size() == columns; });
  };
  if (columns == 0 || std::max(rows, columns) > max_side || planes.size() == 3 ||
      planes.size() > 4 || !std::ranges::all_of(planes, is_even)) {
    fail(ErrorCode::bad_input, "it is damaged: a table of numbers has the wrong shape");
  }
  MultiDoubleMatrix matrix(rows, columns, static_cast<int>(planes.size()));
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

Json document_heading(std::string_view format, Interval x, Interval y, double base,
                      const std::string& crs) {
  return {{"format", format},
          {"version", kDocumentVersion},
          {"basis", "chebyshev"},
          {"x", {x.low, x.high}},
          {"y", {y.low, y.high}},
          {"origin", {x.origin(), y.origin()}},
          {"scale", {x.scale(), y.scale()}},
          {"base", base},
          {"crs", crs}};
}

void read_trend_document(std::string_view text, std::string_view format, std::string_view name,
                         const std::function<void(const Json&)>& read) {
  try {
    TextDecoder decoder;
    const Json whole = parse_json(decoder.decode(text), "it");
    const Json& json = whole.contains("model") ? whole["model"] : whole;
    if (!json.is_object() || json.value("format", "") != format) {
      fail(ErrorCode::unsupported_format, "its format is not {}", format);
    }
    if (json.at("version") != kDocumentVersion) {
      fail(ErrorCode::unsupported_format, "its version is {}, and this inspan reads {}",
           quote(dump(json["version"])), kDocumentVersion);
    }
    read(json);
  } catch (const Json::exception& error) {
    fail(ErrorCode::bad_input, "{}: it is damaged: {}", name, json_error_cause(error));
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", name, error.what());
  }
}

Model read_model(std::string_view text) {
  std::optional<Model> model;
  read_trend_document(text, kModelFormat, "the model", [&](const Json& json) {
    model = {axis_in(json.at("x")), axis_in(json.at("y")), json.at("base").get<double>(),
             matrix_in(json.at("coefficients"), kMaxDegree + 1), json.at("crs").get<std::string>()};
  });
  return std::move(model).value();  // NOLINT(bugprone-unchecked-optional-access): or it threw.
}

}  // namespace inspan
