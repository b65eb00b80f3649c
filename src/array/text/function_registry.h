#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/text/argument.h"

// The functions by name. The text language calls them through this, and the Python functions and
// their reference page are made from it.

namespace inspan::lazy {

struct Function {
  struct Parameter {
    std::string_view name;
    std::string_view default_text;  ///< As Python writes it. Empty if the parameter is required.
  };

  /// Every argument, in the order of the parameters.
  struct Call {
    const Function& function;
    std::span<const Argument> arguments;

    ArgumentReader operator[](std::size_t at) const {
      return {arguments[at], function.parameters[at].name};
    }
  };

  std::string_view name;
  std::vector<Parameter> parameters;
  std::string_view help;
  Argument (*body)(const Call&);
  bool gives_several = false;
  bool gives_view = false;  ///< In NumPy, writing to the result would change the first argument.

  /// Places the arguments, fills in defaults and calls the body.
  [[nodiscard]] Argument call(std::vector<Argument> positional,
                              std::vector<std::pair<std::string_view, Argument>> named = {}) const;
};

const std::vector<Function>& function_registry();

/// Null if there is none.
const Function* find_function(std::string_view name);

}  // namespace inspan::lazy
