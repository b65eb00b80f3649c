#pragma once

#include <optional>
#include <string_view>

#include "array/text/argument.h"

// What the text's numbers, built-in names, attributes and operators mean.

namespace inspan::lazy {

std::optional<Expr> number_from(std::string_view spelling);
/// pi, None, float32 and the like.
std::optional<Argument> constant_named(std::string_view name);
/// T, shape, size, ndim or dtype.
std::optional<Argument> attribute_of(const Expr& array, std::string_view name);

/// Calls the function of that name. Between plain numbers the result is a plain number, as in
/// Python, so that a * (1 / 3) keeps the type of a.
Argument apply_operator(std::string_view function, std::vector<Argument> operands);

}  // namespace inspan::lazy
