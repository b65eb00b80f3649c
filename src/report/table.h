#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/columns.h"

namespace inspan {

/// Rows from any number of results, under the columns of them all.
class Table {
 public:
  /// Beyond so many, rows are only counted.
  explicit Table(std::size_t most_rows = SIZE_MAX) : most_rows_(most_rows) {}

  /// The first `rows` of the columns. A `file` goes before them.
  void add(const std::vector<Column>& columns, std::size_t rows,
           const std::optional<std::string>& file = {});
  /// A row for each row of each record's tables. With no record, only the columns are added.
  void add(const Output& described, const Records& records,
           const std::optional<std::string>& file = {});

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// Aligned, with all of its text but only the first numbers. None without a row.
  [[nodiscard]] std::vector<std::string> lines_for_people() const;
  [[nodiscard]] std::string delimited(char separator) const;

 private:
  struct Cell {
    std::string text;  ///< As a file has it.
    std::optional<double> number;
  };
  struct Own {
    std::string name;
    std::vector<Cell> cells{};
    bool is_text = false;
  };

  Own& column_named(std::string_view name, std::size_t earlier_ones);

  std::size_t most_rows_;
  std::size_t rows_ = 0;
  std::vector<Own> columns_;
};

}  // namespace inspan
