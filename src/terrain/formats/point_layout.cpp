#include "terrain/formats/point_layout.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/column_names.h"
#include "terrain/formats/point_fields.h"

namespace inspan {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::array kRoles = {"x", "y", "z", "weight"};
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

/// The first lines may lack a number that the later ones have.
std::size_t first_point_among(std::span<const std::string_view> lines, const PointLayout& layout,
                              const Fields& whole) {
  std::size_t first = layout.first_line;
  Fields fields;
  for (std::size_t at = first; at-- > 0;) {
    if (is_no_data_line(lines[at])) continue;
    split_fields(lines[at], layout.separator, fields);
    const auto is_alike = [](std::string_view own, std::string_view later) {
      return later.empty() || !number_in_field(later) || number_in_field(own);
    };
    if (numbers_in(fields) < 2 || !std::ranges::equal(fields, whole, is_alike)) break;
    first = at;
  }
  return first;
}

Units units_named(const Fields& header, const std::vector<std::size_t>& columns) {
  if (header.empty()) return {Units::Plane::unknown};
  const std::string_view x = header[columns[0]];
  const std::string_view z = columns.size() > 2 ? header[columns[2]] : "";
  Units units{Units::Plane::unknown, unit_in_name(x), unit_in_name(z), names_depth(z)};
  if (const double other = unit_in_name(header[columns[1]]);
      other > 0 && units.across > 0 && other != units.across)
    fail(ErrorCode::bad_input, "its x and y are in different units");
  if (units.across > 0) units.plane = Units::Plane::lengths;
  if (units.across == 0 && names_angle(x) && names_angle(header[columns[1]]))
    units.plane = Units::Plane::degrees;
  return units;
}

bool has_words(std::span<const std::string_view> lines, char separator) {
  Fields fields;
  return std::ranges::any_of(lines, [&](std::string_view line) {
    split_fields(line, separator, fields);
    return !is_no_data_line(line) && std::ranges::any_of(fields, [](std::string_view field) {
      return !number_in_field(field) &&
             field.find_first_not_of("0123456789+-., ") != std::string_view::npos;
    });
  });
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
    // pandas and R write their numbers of rows under an empty name.
    const bool is_label =
        !header.empty() && (names_label(header[column]) || (column == 0 && header[0].empty()));
    if (std::ranges::count(named, column) == 0 && number_in_field(first[column]) && !is_padding &&
        !is_label)
      others.push_back(column);
  }
  const auto missing =
      static_cast<std::size_t>(std::ranges::count(named, std::optional<std::size_t>()));
  if (missing > others.size()) {
    fail(ErrorCode::bad_input,
         "it has too few columns of measurements to hold {}; if it has them, give columns",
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
  if (std::set(columns.begin(), columns.end()).size() < wanted)
    fail(ErrorCode::bad_input, "its header is ambiguous; give columns, such as 1,2,3");
  return columns;
}

}  // namespace

PointLayout PointLayout::of(std::span<const std::string_view> lines, const ReadOptions& reading) {
  const std::size_t least = reading.needs_heights ? 3 : 2;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (is_no_data_line(lines[at])) continue;
    const std::optional<char> separator = separator_from(lines.subspan(at), least);
    if (!separator) continue;
    Fields first;
    split_fields(lines[at], *separator, first);
    PointLayout layout{*separator, at, first.size(), {}};
    layout.first_line = first_point_among(lines, layout, first);
    refuse_spoilt_point_before(lines, layout);
    const Fields header = header_before(lines, layout);
    const std::size_t wanted = least + (reading.weighted ? 1 : 0);
    layout.columns = reading.columns ? named_columns(*reading.columns, header, first.size())
                                     : guessed_columns(header, first, wanted);
    if (layout.columns.size() < wanted || layout.columns.size() > (least == 2 ? 2 : 4)) {
      fail(ErrorCode::invalid_argument, "columns must name those of {}, not {}",
           least == 2 ? "x and y" : "x, y, z and any weight", quote(reading.columns.value_or("")));
    }
    layout.units = units_named(header, layout.columns);
    layout.names.assign(header.begin(), header.end());
    const auto named = static_cast<std::size_t>(
        std::ranges::count_if(header, [](std::string_view name) { return !name.empty(); }));
    layout.has_attributes =
        named > layout.columns.size() || has_words(lines.subspan(at), *separator);
    const auto number = [&](std::size_t role) {
      const double value = number_in_field(first[layout.columns[role]]).value_or(0);
      return std::isfinite(value) ? value : 0;
    };
    layout.first_point = {number(0), number(1)};
    return layout;
  }
  const auto first = std::ranges::find_if_not(lines, is_no_data_line);
  if (first == lines.end()) fail(ErrorCode::bad_input, "it holds no points");
  fail(ErrorCode::bad_input, "it has no line of {} numbers; the last that was tried is {}", least,
       quote(*std::find_if_not(lines.rbegin(), lines.rend(), is_no_data_line)));
}

}  // namespace inspan
