#include "array/text/tokens.h"

#include <algorithm>
#include <array>

#include "core/fail.h"
#include "core/text.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::array<std::string_view, 9> kLongSymbols = {"...", "**", "//", "<<", ">>",
                                                          "<=",  ">=", "==", "!="};
constexpr std::string_view kShortSymbols = "+-*/%@&|^~<>=()[],:.";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool continues_character(char c) {
  return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

/// It takes letters too, so that "2x" is refused as one word.
std::size_t number_length(std::string_view rest) {
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool is_exponent_sign = (c == '+' || c == '-') && (rest[length - 1] | 0x20) == 'e';
    if (!is_word(c) && c != '.' && !is_exponent_sign) break;
  }
  return length;
}

Token token_at(std::string_view source, std::string_view rest) {
  const char first = rest[0];
  if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {Token::Kind::number, rest.substr(0, number_length(rest))};
  }
  if (is_word(first)) {
    return {Token::Kind::name, {rest.begin(), std::ranges::find_if_not(rest, is_word)}};
  }
  if (first == '\'' || first == '"') {
    const std::size_t close = rest.find(first, 1);
    if (close == std::string_view::npos) fail_at(source, rest, "this quotation is never closed");
    return {Token::Kind::text, rest.substr(0, close + 1)};
  }
  if (first == ';' || first == '\n' || first == '\r')
    return {Token::Kind::separator, rest.substr(0, 1)};
  for (const std::string_view symbol : kLongSymbols) {
    if (rest.starts_with(symbol)) return {Token::Kind::symbol, rest.substr(0, symbol.size())};
  }
  if (kShortSymbols.find(first) != std::string_view::npos)
    return {Token::Kind::symbol, rest.substr(0, 1)};
  if (static_cast<unsigned char>(first) >= 0x80) {
    fail_at(source, rest,
            "this character is not ASCII; type a plain -, * or quotation mark instead");
  }
  fail_at(source, rest, quote(rest.substr(0, 1)) + " has no meaning here");
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word);
}

std::vector<Token> tokens_of(std::string_view source) {
  std::vector<Token> tokens;
  std::string_view rest = source;
  int open_brackets = 0;
  while (!rest.empty()) {
    const bool ends_line = rest[0] == '\n' || rest[0] == '\r';
    if (rest[0] == ' ' || rest[0] == '\t' || (ends_line && open_brackets > 0)) {
      rest.remove_prefix(1);
    } else if (rest.starts_with(kNoBreakSpace)) {
      rest.remove_prefix(kNoBreakSpace.size());
    } else if (rest[0] == '#') {
      rest.remove_prefix(std::min(rest.size(), rest.find_first_of("\r\n")));
    } else {
      const std::string_view spelling = tokens.emplace_back(token_at(source, rest)).spelling;
      if (spelling == "(" || spelling == "[") ++open_brackets;
      if (spelling == ")" || spelling == "]") --open_brackets;
      rest.remove_prefix(spelling.size());
    }
  }
  tokens.push_back({Token::Kind::end, rest});
  return tokens;
}

void fail_at(std::string_view source, std::string_view place, std::string_view cause,
             ErrorCode code) {
  constexpr std::size_t kShownEachSide = 36;
  const auto offset = static_cast<std::size_t>(place.begin() - source.begin());
  const std::string_view before = source.substr(0, offset);
  const std::size_t start = before.find_last_of("\r\n") + 1;  // 0 if there is none.
  const auto line =
      1 + std::ranges::count(before, before.find('\n') == std::string_view::npos ? '\r' : '\n');

  std::string shown;  // One printable character for each of the line's.
  std::size_t column = 0;
  for (std::size_t at = start; at < source.size() && source[at] != '\n' && source[at] != '\r';
       ++at) {
    const char c = source[at];
    if (continues_character(c) && at != offset) continue;
    shown += c >= ' ' && c <= '~' ? c : (c == '\t' ? ' ' : '?');
    if (at < offset) ++column;
  }
  const std::size_t hidden = column - std::min(column, kShownEachSide);
  fail(code, "{}column {} of the expression: {}\n  {}\n  {:>{}}",
       line > 1 ? fmt::format("line {}, ", line) : "", column + 1, cause,
       shown.substr(hidden, 2 * kShownEachSide), '^', column - hidden + 1);
}

}  // namespace inspan::lazy
