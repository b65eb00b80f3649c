#pragma once

#include <string>

#include "schema/operation.h"

namespace inspan {

/// The first rows, aligned, then the single values.
std::string table_for_people(const Operation& operation, const Values& outputs);

}  // namespace inspan
