#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "inspan/expr.h"

// Arrays of any shape, as the inputs and results of expressions.

namespace inspan {

/// The plain number that the text spells, if it is one.
std::optional<Expr> plain_number(std::string_view text);

/// A line for each row, with all digits. Throws for more than two axes.
std::string delimited_array(const Array& array, char separator);

/// A number, or the corners of an array; by default with all digits.
std::string array_for_people(const Array& array, std::optional<int> decimals = {});

}  // namespace inspan
