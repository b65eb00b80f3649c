#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/operation.h"

// An operation's table outputs, side by side.

namespace inspan {

/// A table's column, or a single value that every row repeats.
struct Column {
  std::string_view name;
  const Value* value;
  std::size_t index = 0;
  std::size_t table_width = 0;  ///< 0 for a single value.

  [[nodiscard]] std::size_t rows() const;
  /// Null for a number.
  [[nodiscard]] const std::string* words(std::size_t row) const;
  [[nodiscard]] double number(std::size_t row) const;
};

/// Of a record's tables and single values.
std::vector<Column> columns_of(const std::vector<Output>& described, const Values& values);
/// Of the tables alone, and of a main value that shares their rows.
std::vector<Column> table_columns(const Operation& operation, const Values& outputs);
/// 1 if all are single values.
std::size_t rows_of(const std::vector<Column>& columns);

}  // namespace inspan
