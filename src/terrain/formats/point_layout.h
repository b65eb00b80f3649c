#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "terrain/source.h"

namespace inspan {

/// How a text file of points is written.
struct PointLayout {
  /// From its first lines, which must reach into the data. Throws if it has none, or is ambiguous.
  static PointLayout of(std::span<const std::string_view> lines, const ReadOptions& reading);

  char separator = ' ';              ///< A space stands for any run of spaces and tabs.
  std::size_t first_line = 0;        ///< Of data, from 0.
  std::size_t width = 0;             ///< Fields in that line.
  std::vector<std::size_t> columns;  ///< Of x, y, and as far as they are read, z and the weight.
};

/// Trimmed, and without their quotes.
void split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);
/// An empty row or a comment.
bool is_no_data_line(std::string_view line);
/// With a decimal point or comma. NaN for an empty field and for words such as NA.
std::optional<double> number_in_field(std::string_view field);

}  // namespace inspan
