#include "terrain/formats/point_fields.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace inspan {

std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t at = text.find('"', from);
  while (at < text.size() && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  // find_first_of would call memchr for each letter.
  const auto next = [&](std::size_t at, const auto& is_wanted) {
    while (at < line.size() && !is_wanted(line[at])) ++at;
    return std::min(at, line.size());
  };
  const auto is_content = [&](char letter) {
    return letter != ' ' && (letter != '\t' || separator == '\t');
  };
  const auto is_end = [&](char letter) {
    return letter == separator || (separator == ' ' && letter == '\t');
  };
  for (std::size_t at = 0; at <= line.size();) {
    at = next(at, is_content);
    if (separator == ' ' && at == line.size()) return;
    const bool is_quoted = at < line.size() && line[at] == '"';
    const std::size_t closing = is_quoted ? closing_quote(line, at + 1) : at;
    const std::size_t end = next(closing, is_end);
    std::string_view field = trim(line.substr(at, end - at));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trim(field.substr(1, field.size() - 2));
    fields.push_back(field);
    at = end + 1;
  }
}

bool is_no_data_line(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t,;|\"\x1A");
  // A spreadsheet also puts a comment in quotes, but then has no numbers after it.
  const std::size_t closing = first > 0 && first < line.size() && line[first - 1] == '"'
                                  ? line.find('"', first)
                                  : line.size();
  if (line.find_first_of("0123456789", closing) != std::string_view::npos) return false;
  return first == std::string_view::npos || line[first] == '#' || line[first] == '>' ||
         line[first] == '%' || line.substr(first).starts_with("//");
}

std::optional<double> number_in_field(std::string_view field) {
  if (const std::optional<double> plain = parse_number<double>(field)) return plain;
  if (field.size() > 64) return std::nullopt;
  std::string text = lower_case(replace_all(field, ',', '.'));
  if (text.starts_with("\xE2\x88\x92")) text.replace(0, 3, "-");
  for (const std::string_view missing :
       {"", "na", "n/a", "#n/a", "null", "none", "*", "nodata", "1.#qnan", "-1.#ind"}) {
    if (text == missing) return NAN;
  }
  return parse_number<double>(text);
}

}  // namespace inspan
