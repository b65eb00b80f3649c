#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace inspan {

/// A column of what points carry beside their coordinates.
struct Attribute {
  /// The values of a flag are 0 and 1, and those of dates and times are texts of ISO 8601.
  enum class Type : std::uint8_t { integer, real, text, flag, date, date_time };

  std::string name;
  Type type = Type::real;
  bool is_result = false;  ///< An operation made it.
};

/// monostate: the point has none. Texts are UTF-8.
using AttributeValue = std::variant<std::monostate, std::int64_t, double, std::string>;

/// As a table has it, with all its digits; empty for none.
std::string text_of(const AttributeValue& value);

/// Adds _1 or the like to names that are `reserved` or repeated, in any case. Results keep theirs.
std::vector<Attribute> with_distinct_names(std::vector<Attribute> attributes,
                                           std::vector<std::string> reserved = {});

/// Bytes that are not UTF-8 are taken for Windows-1252, as spreadsheets and old Shapefiles have it.
std::string as_utf8(std::string_view bytes);

}  // namespace inspan
