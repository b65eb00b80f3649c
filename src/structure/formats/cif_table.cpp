// Compiled as C++17: under Clang, gemmi 0.5's parser does not compile as C++20.

#include "structure/formats/cif_table.h"

#include <gemmi/cif.hpp>

namespace inspan {

CifTable::CifTable(std::string_view text, const std::string& category,
                   const std::vector<std::string>& columns)
    : width(columns.size()) {
  gemmi::cif::Document document = gemmi::cif::read_memory(text.data(), text.size(), "line");
  for (gemmi::cif::Block& block : document.blocks) {
    gemmi::cif::Table table = block.find(category, columns);
    if (!table.ok() || table.length() == 0) continue;
    cells.reserve(table.length() * width);
    for (const gemmi::cif::Table::Row row : table) {
      for (std::size_t at = 0; at < width; ++at)
        cells.push_back(row.has2(at) ? gemmi::cif::as_string(row[at]) : "");
    }
    return;
  }
}

}  // namespace inspan
