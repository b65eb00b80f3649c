#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "inspan/error.h"

namespace inspan::lazy {

struct Token {
  /// A `separator` is a semicolon, or a line's end outside brackets.
  enum class Kind : std::uint8_t { name, number, text, symbol, separator, end };

  Kind kind;
  std::string_view spelling;  ///< Within the source; a text keeps its quotes.
};

/// Ends with a token of Kind::end. Throws at a character that has no meaning.
std::vector<Token> tokens_of(std::string_view source);

bool is_name(std::string_view text);

/// Throws with the column of `place`, which lies within `source`, and that part of the line.
[[noreturn]] void fail_at(std::string_view source, std::string_view place, std::string_view cause,
                          ErrorCode code = ErrorCode::invalid_argument);

}  // namespace inspan::lazy
