#include "io/text_cell.h"

namespace inspan {

/// A spreadsheet would run a cell that begins as a formula does, but not after an apostrophe.
std::string text_cell(const std::string& text) {
  const bool looks_like_formula = text.find_first_of("=+-@\t\r") == 0;
  std::string cell = (looks_like_formula ? "'" : "") + text;
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace inspan
