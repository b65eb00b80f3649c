#pragma once

#include <string_view>
#include <vector>

#include "schema/operation.h"

namespace inspan {

#define INSPAN_OPERATION(name) const Operation& name##_operation();
#include <ops/catalog.def>
#undef INSPAN_OPERATION

const std::vector<const Operation*>& operations();

/// Throws not_found, naming those that exist.
const Operation& find_operation(std::string_view name);

}  // namespace inspan
