#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/trend/fit.h"

// The stored forms of models and sums, each one line of JSON. docs/trend.md describes them.

namespace inspan {

/// Its model has its outline, and any boundary. If that `is_filled`, it alone masks the maps.
std::string model_document(const Fit& fit, bool is_filled);

std::string sums_document(const Sums& sums);
/// One for each line.
std::vector<Sums> read_sums(std::string_view text);

}  // namespace inspan
