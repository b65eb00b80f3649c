#include "report/delimited.h"

#include <fmt/format.h>

#include "io/array_text.h"
#include "io/text_cell.h"

namespace inspan {
namespace {

std::string header_of(const std::vector<Column>& columns, char separator) {
  std::string text;
  for (const Column& column : columns) text += fmt::format("{}{}", column.name, separator);
  text.back() = '\n';
  return text;
}

void append_rows(std::string& text, const std::vector<Column>& columns, char separator) {
  for (std::size_t row = 0, rows = rows_of(columns); row < rows; ++row) {
    for (const Column& column : columns) {
      if (const std::string* words = column.words(row)) {
        text += text_cell(*words);
      } else {
        text += number_cell(column, row);
      }
      text += separator;
    }
    text.back() = '\n';
  }
}

}  // namespace

std::string number_cell(const Column& column, std::size_t row) {
  if (column.table_width == 0) return to_text(*column.value);
  const double number = column.number(row);
  const bool is_single = std::get<Array>(*column.value).dtype() == DType::float32;
  return is_single ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
}

std::string delimited_table(const Operation& operation, const Values& outputs, char separator) {
  const std::vector<Column> columns = table_columns(operation, outputs);
  if (const Output& main = operation.outputs[0];
      main.kind == Output::Kind::value && columns.empty()) {
    return delimited_array(std::get<Array>(outputs.at(main.name)), separator);
  }
  std::string text = header_of(columns, separator);
  append_rows(text, columns, separator);
  return text;
}

std::string delimited_header(const std::vector<Output>& fields, const Values& first,
                             char separator) {
  return header_of(columns_of(fields, first), separator);
}

std::string delimited_rows(const std::vector<Output>& fields, const Values& record,
                           char separator) {
  std::string text;
  append_rows(text, columns_of(fields, record), separator);
  return text;
}

}  // namespace inspan
