#pragma once

#include <string>
#include <vector>

#include "io/text_cell.h"
#include "report/columns.h"

// Results as CSV or TSV.

namespace inspan {

/// With all its digits.
std::string number_cell(const Column& column, std::size_t row);

/// A header, then every row with all its digits.
std::string delimited_table(const Operation& operation, const Values& outputs, char separator);

/// For records: a row for each row of their tables, which repeats their single values. The first
/// record tells which of the fields that may be absent are there.
std::string delimited_header(const std::vector<Output>& fields, const Values& first,
                             char separator);
std::string delimited_rows(const std::vector<Output>& fields, const Values& record, char separator);

}  // namespace inspan
