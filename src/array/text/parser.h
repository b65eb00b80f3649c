#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "inspan/expr.h"

namespace inspan::lazy {

constexpr std::size_t kLongestExpression = 100000;  // Bytes.
constexpr std::size_t kDeepestNesting = 200;

/// Reads Python's syntax for expressions, after any number of statements `name = ...`. Errors
/// point at their column. Only the graph comes of the text: none of it reaches a kernel's source.
Expr parse(std::string_view source, const std::map<std::string, Expr, std::less<>>& arrays);

}  // namespace inspan::lazy
