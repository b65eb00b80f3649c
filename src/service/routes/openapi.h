#pragma once

#include <string>
#include <vector>

#include "schema/operation.h"

namespace inspan {

/// OpenAPI 3.1: the routes of openapi.json, and those of each built-in operation and kernel.
std::string openapi_json(const std::vector<const Operation*>& kernels, std::string_view limits);

}  // namespace inspan
