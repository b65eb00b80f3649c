#include "terrain/formats/text_attributes.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"
#include "terrain/formats/column_names.h"
#include "terrain/formats/point_fields.h"

namespace inspan {
namespace {

/// Such as 007, +4930123 or one of twenty digits, which as a number would not stay what it is.
bool is_code(std::string_view field) {
  constexpr std::size_t kMostDigits = 18;
  const bool is_all_digits = field.find_first_not_of("0123456789") == std::string_view::npos;
  return field.starts_with('+') || (is_all_digits && field.size() > kMostDigits) ||
         (field.size() > 1 && field[0] == '0' && field[1] != '.' && field[1] != ',');
}

std::string unescaped(std::string_view field) {
  std::string text = as_utf8(field);
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos;) text.erase(++at, 1);
  return text;
}

}  // namespace

TextAttributes::TextAttributes(const PointLayout& layout)
    : has_decimal_commas_(layout.separator == ';') {
  if (!layout.has_attributes) return;
  for (std::size_t column = 0; column < layout.width; ++column) {
    if (column == layout.columns[0] || column == layout.columns[1]) continue;
    const std::string name = layout.names.empty() ? "" : unescaped(layout.names[column]);
    // Every output has the heights under a name of its own.
    const bool is_height = layout.columns.size() > 2 && column == layout.columns[2];
    if (is_height && (name.empty() || lower_case(name) == "z")) continue;
    // A spreadsheet pads its rows.
    if (name.empty() && !layout.names.empty() && column > 0) continue;
    columns_.push_back(column);
    // A name such as 1.10 or 12E3 is no number.
    const bool is_name = lower_case(name).find("name") != std::string::npos;
    attributes_.push_back({name.empty() ? fmt::format("column_{}", column + 1) : name,
                           is_name ? Attribute::Type::text : Attribute::Type::integer});
  }
}

std::optional<double> TextAttributes::number_in(std::string_view field) const {
  if (is_code(field) || (!has_decimal_commas_ && field.find(',') != std::string_view::npos))
    return std::nullopt;
  return number_in_field(field);
}

void TextAttributes::survey(std::span<const std::string_view> fields) {
  for (std::size_t at = 0; at < columns_.size() && columns_[at] < fields.size(); ++at) {
    Attribute::Type& type = attributes_[at].type;
    if (type == Attribute::Type::text) continue;
    const std::string_view field = fields[columns_[at]];
    const std::optional<double> number = number_in(field);
    const bool is_fraction = number && !std::isnan(*number) && !parse_number<std::int64_t>(field);
    if (is_fraction) type = Attribute::Type::real;
    if (!number || (is_fraction && names_label(attributes_[at].name))) type = Attribute::Type::text;
  }
}

void TextAttributes::add_values(std::span<const std::string_view> fields,
                                std::vector<AttributeValue>& values) const {
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const std::string_view field = columns_[at] < fields.size() ? fields[columns_[at]] : "";
    AttributeValue& value = values.emplace_back();
    if (attributes_[at].type == Attribute::Type::text) {
      if (!field.empty()) value = unescaped(field);
    } else if (attributes_[at].type == Attribute::Type::integer) {
      if (const auto whole = parse_number<std::int64_t>(field)) value = *whole;
    } else if (const double number = number_in(field).value_or(NAN); !std::isnan(number)) {
      value = number;
    }
  }
}

}  // namespace inspan
