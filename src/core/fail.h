#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "inspan/error.h"

namespace inspan {

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

/// The exception being handled, as an Error. Call it inside a catch block.
Error current_error();

/// `internal` for a name that is unknown.
ErrorCode error_code_named(std::string_view name);

}  // namespace inspan
