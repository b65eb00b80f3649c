#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace inspan {

/// The first quote from there on that is not doubled, or npos.
std::size_t closing_quote(std::string_view text, std::size_t from);

/// Trimmed, and without their quotes.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);
/// An empty row or a comment.
bool is_no_data_line(std::string_view line);
/// With a decimal point or comma. NaN for an empty field and for words such as NA.
std::optional<double> number_in_field(std::string_view field);

}  // namespace inspan
