#include "terrain/formats/point_layout.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::string_view kSpaces = " \t";
constexpr std::array kRoles = {"x", "y", "z", "weight"};
// For each role, the better names first.
constexpr std::array<std::string_view, 4> kNames = {
    "x easting east e lon long lng longitude", "y northing north n lat latitude",
    "z elevation elev height altitude alt h depth level value", "w weight weights wt"};

/// "X (m)", "POINT_X" and "x_coord" are all "x".
std::string plain_name(std::string_view field) {
  const std::string lower = lower_case(field.substr(0, field.find_first_of("([")));
  std::string word;
  std::string name;
  for (const char letter : lower + " ") {
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
      continue;
    }
    if (name.empty() && word != "point" && word != "coord" && word != "utm") name = word;
    word.clear();
  }
  return name;
}

std::optional<std::size_t> column_for(std::size_t role, const Fields& header) {
  for (const std::string_view name : split(kNames.at(role), ' ')) {
    if (const auto count = std::ranges::count(header, name, plain_name); count > 0) {
      if (count > 1) return std::nullopt;
      return static_cast<std::size_t>(std::ranges::find(header, name, plain_name) - header.begin());
    }
  }
  return std::nullopt;
}

std::size_t numbers_in(const Fields& fields) {
  return static_cast<std::size_t>(std::ranges::count_if(
      fields, [](std::string_view field) { return !field.empty() && number_in_field(field); }));
}

/// A title may hold numbers too, so the next line must look the same.
std::optional<char> separator_from(std::span<const std::string_view> lines, std::size_t least) {
  const auto next = std::find_if_not(lines.begin() + 1, lines.end(), is_no_data_line);
  Fields own;
  Fields after;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    split_fields(lines[0], separator, own);
    split_fields(next == lines.end() ? lines[0] : *next, separator, after);
    // A first point may lack its height.
    const bool is_all_numbers = std::ranges::all_of(
        own, [](std::string_view it) { return number_in_field(it).has_value(); });
    const bool has_decimal_commas =
        separator == ',' && std::ranges::any_of(own, [](std::string_view it) {
          const Fields words = split(it, ' ');
          return words.size() == 2 && numbers_in(words) == 2;
        });
    if (own.size() < least || has_decimal_commas) continue;
    if (is_all_numbers ? numbers_in(own) >= 2
                       : numbers_in(own) >= least && own.size() == after.size() &&
                             numbers_in(after) >= least) {
      return separator;
    }
  }
  return std::nullopt;
}

/// The nearest line before the data that has a name for each field.
Fields header_before(std::span<const std::string_view> lines, const PointLayout& layout) {
  Fields best;
  Fields fields;
  for (std::size_t at = layout.first_line; at-- > 0;) {
    const std::string_view line =
        lines[at].substr(std::min(lines[at].find_first_not_of("#%/ "), lines[at].size()));
    for (const char separator : {layout.separator, ' ', ','}) {
      split_fields(line, separator, fields);
      if (separator == ' ')
        std::erase_if(
            fields, [](std::string_view it) { return it.starts_with('(') || it.starts_with('['); });
      while (fields.size() > layout.width && fields.back().empty()) fields.pop_back();
      if (fields.size() != layout.width) continue;
      if (column_for(0, fields) || column_for(1, fields) || column_for(2, fields)) return fields;
      if (best.empty()) best = fields;
    }
  }
  return best;
}

/// A first point with a slip in it must not pass for a title.
void refuse_spoilt_point_before(std::span<const std::string_view> lines,
                                const PointLayout& layout) {
  const std::size_t number = layout.first_line;
  if (number == 0 || is_no_data_line(lines[number - 1])) return;
  Fields fields;
  split_fields(lines[number - 1], layout.separator, fields);
  if (fields.size() != layout.width || numbers_in(fields) < 2) return;
  fail(ErrorCode::bad_input, "line {} is not all numbers: {}; if it is a title, put # before it",
       number, quote(lines[number - 1]));
}

std::vector<std::size_t> named_columns(std::string_view list, const Fields& header,
                                       std::size_t width) {
  std::vector<std::size_t> columns;
  for (const std::string_view name : split(list, ',')) {
    const auto named = std::ranges::find(header, lower_case(name), lower_case);
    const std::size_t column = named != header.end()
                                   ? static_cast<std::size_t>(named - header.begin())
                                   : parse_number<std::size_t>(name).value_or(0) - 1;
    if (column >= width)
      fail(ErrorCode::invalid_argument, "it has {} columns, and none is {}", width, quote(name));
    columns.push_back(column);
  }
  return columns;
}

/// Roles that the header does not name take the other columns in order, if there are just enough.
std::vector<std::size_t> guessed_columns(const Fields& header, const Fields& first,
                                         std::size_t wanted) {
  std::vector<std::optional<std::size_t>> named(wanted);
  for (std::size_t role = 0; role < wanted; ++role) named[role] = column_for(role, header);
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < first.size(); ++column) {
    const bool is_padding =
        first[column].empty() && column >= wanted && (header.empty() || header[column].empty());
    if (std::ranges::count(named, column) == 0 && number_in_field(first[column]) && !is_padding)
      others.push_back(column);
  }
  const auto missing =
      static_cast<std::size_t>(std::ranges::count(named, std::optional<std::size_t>()));
  if (missing > others.size()) {
    fail(ErrorCode::bad_input, "it has too few columns of numbers to hold {}",
         kRoles.at(wanted - 1));
  }
  if (missing > 0 && others.size() > missing + (wanted == 2 ? 1 : 0)) {
    fail(ErrorCode::bad_input,
         "it is ambiguous which of its {} columns are x, y and z; give columns, such as 1,2,3{}",
         first.size(), first.size() == 4 ? ", or set weighted" : "");
  }
  std::vector<std::size_t> columns(wanted);
  auto next = others.begin();
  std::ranges::transform(named, columns.begin(),
                         [&](std::optional<std::size_t> own) { return own ? *own : *next++; });
  return columns;
}

}  // namespace

void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  const std::string_view ends = separator == ' ' ? kSpaces : std::string_view(&separator, 1);
  const std::string_view padding = separator == '\t' ? " " : kSpaces;
  for (std::size_t at = 0; at <= line.size();) {
    at = std::min(line.find_first_not_of(padding, at), line.size());
    if (separator == ' ' && at == line.size()) return;
    const std::size_t closing = at < line.size() && line[at] == '"' ? line.find('"', at + 1) : at;
    const std::size_t end =
        std::min(line.find_first_of(ends, std::min(closing, line.size())), line.size());
    std::string_view field = trim(line.substr(at, end - at));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trim(field.substr(1, field.size() - 2));
    fields.push_back(field);
    at = end + 1;
  }
}

bool is_no_data_line(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \t,;|\"\x1A");
  return first == std::string_view::npos || line[first] == '#' || line[first] == '>' ||
         line[first] == '%' || line.substr(first).starts_with("//");
}

std::optional<double> number_in_field(std::string_view field) {
  if (const std::optional<double> plain = parse_number<double>(field)) return plain;
  if (field.size() > 64) return std::nullopt;
  std::string text = lower_case(replace_all(field, ',', '.'));
  if (text.starts_with("\xE2\x88\x92")) text.replace(0, 3, "-");
  for (const std::string_view missing : {"", "na", "n/a", "#n/a", "null", "none"}) {
    if (text == missing) return NAN;
  }
  return parse_number<double>(text);
}

PointLayout PointLayout::of(std::span<const std::string_view> lines, const ReadOptions& reading) {
  const std::size_t least = reading.needs_heights ? 3 : 2;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (is_no_data_line(lines[at])) continue;
    const std::optional<char> separator = separator_from(lines.subspan(at), least);
    if (!separator) continue;
    Fields first;
    split_fields(lines[at], *separator, first);
    PointLayout layout{*separator, at, first.size(), {}};
    refuse_spoilt_point_before(lines, layout);
    const Fields header = header_before(lines, layout);
    const std::size_t wanted = least + (reading.weighted ? 1 : 0);
    layout.columns = reading.columns ? named_columns(*reading.columns, header, first.size())
                                     : guessed_columns(header, first, wanted);
    if (layout.columns.size() < wanted || layout.columns.size() > (least == 2 ? 2 : 4)) {
      fail(ErrorCode::invalid_argument, "columns must name those of {}, not {}",
           least == 2 ? "x and y" : "x, y, z and any weight", quote(reading.columns.value_or("")));
    }
    return layout;
  }
  const auto first = std::ranges::find_if_not(lines, is_no_data_line);
  if (first == lines.end()) fail(ErrorCode::bad_input, "it holds no points");
  fail(ErrorCode::bad_input, "it has no line of {} numbers; the last that was tried is {}", least,
       quote(*std::find_if_not(lines.rbegin(), lines.rend(), is_no_data_line)));
}

}  // namespace inspan
