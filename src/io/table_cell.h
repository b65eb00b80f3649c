#pragma once

#include <string>

namespace inspan {

/// For CSV and TSV: quoted if need be, and never a formula.
std::string text_cell(const std::string& text);

}  // namespace inspan
