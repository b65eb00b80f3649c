#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/trend/fit.h"

// The stored forms of models and sums, each one line of JSON. docs/trend.md describes them.

namespace inspan {

constexpr std::string_view kSumsOpening = R"({"format":"inspan-trend-sums")";

std::string model_document(const Fit& fit);
/// Also takes a whole result that has the member `model`.
Model read_model(std::string_view text);

std::string sums_document(const Sums& sums);
/// One for each line.
std::vector<Sums> read_sums(std::string_view text);

}  // namespace inspan
