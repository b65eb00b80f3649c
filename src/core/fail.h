#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "inspan/error.h"

namespace inspan {

/// Not inline, so that a check costs its caller little code.
[[noreturn]] void throw_formatted(ErrorCode code, fmt::string_view message, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> message, Args&&... args) {
#if FMT_VERSION >= 100000
  throw_formatted(code, message.get(), fmt::make_format_args(args...));
#else
  throw_formatted(code, message, fmt::make_format_args(args...));
#endif
}

/// An invalid argument for which NumPy has an exception other than ValueError.
class Misuse : public Error {
 public:
  enum class Of : std::uint8_t { type, index, axis, range, matrix };

  Misuse(Of what, const std::string& message)
      : Error(ErrorCode::invalid_argument, message), of(what) {}

  Of of;
};

[[noreturn]] void throw_misuse(Misuse::Of what, const std::string& message);

template <class... Args>
[[noreturn]] void fail(Misuse::Of what, fmt::format_string<Args...> message, Args&&... args) {
  throw_misuse(what, fmt::format(message, std::forward<Args>(args)...));
}

/// The exception being handled, as an Error. Call it inside a catch block.
Error current_error();

/// `internal` for a name that is unknown.
ErrorCode error_code_named(std::string_view name);

}  // namespace inspan
