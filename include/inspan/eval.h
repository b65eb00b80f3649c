#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "inspan/api.h"
#include "inspan/array.h"
#include "inspan/expr.h"
#include "inspan/run.h"

namespace inspan {

/// Arrays and numbers, under the names that an expression's text calls them by.
using NamedArrays = std::map<std::string, Expr, std::less<>>;

/// docs/reference.md has each member's meaning.
struct EvalParameters {
  bool explain = false;
  std::string source = "opencl";
};

struct EvalResult : Result {
  Array value;  ///< Not computed when explaining.
  Array shape;
  std::string dtype;
  std::optional<std::string> explanation;
};

/// Computes an expression written as text, such as "mean(sqrt(x*x + y*y))".
INSPAN_API EvalResult eval(std::string_view expression, const NamedArrays& arrays = {},
                           const EvalParameters& parameters = {}, const RunOptions& options = {});

}  // namespace inspan
