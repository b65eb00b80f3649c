#pragma once

#include <string>

#include "ops/operation.h"

// An operation's table outputs, side by side.

namespace inspan {

/// A header, then every row with all its digits.
std::string delimited_table(const Operation& operation, const Values& outputs, char separator);

/// The first rows, aligned, then the single values.
std::string table_for_people(const Operation& operation, const Values& outputs);

}  // namespace inspan
