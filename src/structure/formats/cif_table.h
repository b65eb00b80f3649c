#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace inspan {

/// Some columns of one category of a CIF file, unquoted. What is absent or unknown is empty.
struct CifTable {
  /// From the first block that has the category. A column that begins with ? may be absent. Throws
  /// std::runtime_error if the text is not CIF.
  CifTable(std::string_view text, const std::string& category,
           const std::vector<std::string>& columns);

  [[nodiscard]] std::size_t rows() const { return cells.size() / width; }

  std::size_t width;
  std::vector<std::string> cells;  ///< Row by row.
};

}  // namespace inspan
