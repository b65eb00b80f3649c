#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/json.h"
#include "terrain/polynomial/model.h"

namespace inspan {

// What the stored forms of models and sums share. docs/trend.md describes them.

constexpr std::string_view kModelFormat = "inspan-trend-model";
constexpr std::string_view kSumsFormat = "inspan-trend-sums";
constexpr std::string_view kSumsOpening = R"({"format":"inspan-trend-sums")";

Json document_heading(std::string_view format, Interval x, Interval y, double base,
                      const std::string& crs, const Units& units, const Outline& outline);
/// Adds the checksum, and gives the line.
std::string finished_document(Json json);
/// Version 1 has neither: its units are then those of its CRS, and its outline its axes.
Units units_in(const Json& document);
std::shared_ptr<const Outline> outline_in(const Json& document);
/// The member "boundary" of a model. If it `fills`, it masks the maps instead of the outline.
Json boundary_json(const Boundary& boundary, bool fills);
/// [word][l][k]
Json matrix_json(const MultiDoubleMatrix& matrix, int words);
MultiDoubleMatrix matrix_in(const Json& json, std::size_t max_side);
Interval axis_in(const Json& json);

/// Checks the format, the version and the checksum, and calls `read`. It also takes a whole result
/// that has the member `model`. Errors begin with `name`.
void read_trend_document(std::string_view text, std::string_view format, std::string_view name,
                         const std::function<void(const Json&)>& read);
Model read_model(std::string_view text);

}  // namespace inspan
