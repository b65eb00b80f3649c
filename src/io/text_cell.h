#pragma once

#include <string>

namespace inspan {

/// As a cell of CSV or TSV.
std::string text_cell(const std::string& text);

}  // namespace inspan
