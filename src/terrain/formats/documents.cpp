#include "terrain/formats/documents.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/text_decoder.h"
#include "io/json_tree.h"

namespace inspan {
namespace {

constexpr int kDocumentVersion = 2;
constexpr std::array<std::string_view, 3> kPlaneNames = {"lengths", "degrees", "unknown"};

/// Of the values, not the text, so that a program may indent it or reorder its members.
std::uint32_t checksum_of_tree(const Json& json, std::uint32_t sum = 0) {
  if (json.is_number() && std::isfinite(json.get<double>())) {  // Others are written as null.
    const std::array number = {json.get<double>() + 0.0};       // -0 becomes 0.
    return checksum_of(as_text(std::as_bytes(std::span(number))), sum);
  }
  if (!json.is_structured()) return checksum_of(dump(json), sum);
  if (json.is_array()) {
    for (const Json& item : json) sum = checksum_of_tree(item, sum);
    return checksum_of("]", sum);
  }
  std::map<std::string, const Json*> members;
  for (const auto& [key, value] : json.items()) members[key] = &value;
  members.erase("checksum");
  for (const auto& [key, value] : members) sum = checksum_of_tree(*value, checksum_of(key, sum));
  return sum;
}

void add_boundary(const Json& json, Model& model) {
  std::vector<Polygon> polygons;
  for (const Json& rings : json.at("polygons")) {
    Polygon& polygon = polygons.emplace_back();
    for (const Json& corners : rings) {
      Ring& ring = polygon.emplace_back();
      for (const Json& corner : corners) ring.push_back({corner.at(0), corner.at(1)});
    }
  }
  model.boundaries = {std::make_shared<Boundary>(std::move(polygons), json.at("degrees"))};
  if (json.at("fills").get<bool>()) model.outline = nullptr;
}

}  // namespace

Json boundary_json(const Boundary& boundary, bool fills) {
  const Json polygons = list_of(boundary.polygons(), [](const Polygon& polygon) {
    return list_of(polygon, [](const Ring& ring) {
      return list_of(ring, [](Point corner) { return Json::array({corner.x, corner.y}); });
    });
  });
  return {{"fills", fills}, {"degrees", boundary.is_in_degrees()}, {"polygons", polygons}};
}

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
                      const std::string& crs, const Units& units, const Outline& outline) {
  std::vector<std::uint64_t> runs(outline.edges().size());
  std::adjacent_difference(outline.edges().begin(), outline.edges().end(), runs.begin());
  return {{"format", format},
          {"version", kDocumentVersion},
          {"basis", "chebyshev"},
          {"x", {x.low, x.high}},
          {"y", {y.low, y.high}},
          {"origin", {x.origin(), y.origin()}},
          {"scale", {x.scale(), y.scale()}},
          {"base", base},
          {"crs", crs},
          {"units",
           {{"xy", kPlaneNames.at(static_cast<std::size_t>(units.plane))},
            {"xy_metres", units.across},
            {"z_metres", units.up},
            {"depth", units.is_depth}}},
          {"outline", {{"columns", outline.columns()}, {"rows", outline.rows()}, {"runs", runs}}}};
}

std::string finished_document(Json json) {
  json["checksum"] = checksum_of_tree(json);
  return dump(json) + "\n";
}

Units units_in(const Json& document) {
  if (document.at("version") == 1)
    return {is_geographic(document.at("crs")) ? Units::Plane::degrees : Units::Plane::lengths};
  const Json& json = document.at("units");
  const auto* plane = std::ranges::find(kPlaneNames, json.at("xy").get<std::string>());
  const Units units{static_cast<Units::Plane>(plane - kPlaneNames.begin()), json.at("xy_metres"),
                    json.at("z_metres"), json.at("depth")};
  if (plane == kPlaneNames.end() || units.across < 0 || units.up < 0)
    fail(ErrorCode::bad_input, "it is damaged: its units are unknown");
  return units;
}

std::shared_ptr<const Outline> outline_in(const Json& document) {
  constexpr std::size_t kMaxCellsAlong = std::size_t{1} << 31U;
  const Interval x = axis_in(document.at("x"));
  const Interval y = axis_in(document.at("y"));
  if (document.at("version") == 1) return std::make_shared<Outline>(x, y);
  const Json& json = document.at("outline");
  const std::size_t columns = json.at("columns");
  const std::size_t rows = json.at("rows");
  auto edges = json.at("runs").get<std::vector<std::uint64_t>>();
  std::partial_sum(edges.begin(), edges.end(), edges.begin());
  if (columns - 1 >= kMaxCellsAlong || rows - 1 >= kMaxCellsAlong || edges.empty() ||
      !std::ranges::is_sorted(edges) || edges.back() > rows * columns)
    fail(ErrorCode::bad_input, "it is damaged: its outline does not fit its grid");
  return std::make_shared<Outline>(x, y, columns, rows, std::move(edges));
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
    if (json.at("version") != 1 && json.at("version") != kDocumentVersion) {
      fail(ErrorCode::unsupported_format, "its version is {}, and this inspan reads up to {}",
           quote(dump(json["version"])), kDocumentVersion);
    }
    if ((json.at("version") != 1 || json.contains("checksum")) &&
        json.at("checksum") != checksum_of_tree(json))
      fail(ErrorCode::bad_input, "it is damaged or has been edited: its checksum is wrong");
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
    model = {axis_in(json.at("x")),
             axis_in(json.at("y")),
             json.at("base").get<double>(),
             matrix_in(json.at("coefficients"), kMaxDegree + 1),
             json.at("crs").get<std::string>(),
             units_in(json),
             outline_in(json)};
    if (json.contains("boundary")) add_boundary(json["boundary"], *model);
  });
  return std::move(model).value();  // NOLINT(bugprone-unchecked-optional-access): or it threw.
}

}  // namespace inspan
