#pragma once

#include <cstddef>
#include <span>
#include <string>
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
  Units units{};                     ///< As the header has them; the values may not bear that out.
  std::vector<std::string> names{};  ///< Of all columns, if it has a header.
  bool has_attributes = false;       ///< Whether any other column has a name, or holds words.
  Point first_point{};               ///< 0 where it cannot be read at once.
};

}  // namespace inspan
