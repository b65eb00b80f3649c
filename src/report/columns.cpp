#include "report/columns.h"

#include <algorithm>

#include "core/elements.h"
#include "image/kinds.h"

namespace inspan {

std::size_t Column::rows() const {
  const auto* texts = std::get_if<std::vector<std::string>>(value);
  return texts != nullptr ? texts->size() : std::get<Array>(*value).size() / table_width;
}

const std::string* Column::words(std::size_t row) const {
  const auto* texts = std::get_if<std::vector<std::string>>(value);
  return texts != nullptr ? &(*texts)[row] : std::get_if<std::string>(value);
}

double Column::number(std::size_t row) const {
  if (const auto* whole = std::get_if<std::int64_t>(value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(value)) return *real;
  if (const auto* flag = std::get_if<bool>(value)) return *flag ? 1 : 0;
  const Array& table = std::get<Array>(*value);
  const std::size_t at = row * table_width + index;
  return visit_elements(table, [&](auto values) { return static_cast<double>(values[at]); });
}

std::vector<Column> columns_of(const std::vector<Output>& described, const Values& values) {
  static const Value absent;
  std::vector<Column> columns;
  for (const Output& output : described) {
    const auto given = values.find(output.name);
    const Value* value = given == values.end() ? &absent : &given->second;
    if (output.may_be_absent && std::holds_alternative<std::monostate>(*value)) continue;
    if (output.kind == kArray) continue;
    if (output.columns.empty()) columns.push_back({output.name, value});
    for (std::size_t index = 0; index < output.columns.size(); ++index) {
      columns.push_back({output.columns[index], value, index, output.columns.size()});
    }
  }
  return columns;
}

std::vector<Column> table_columns(const Operation& operation, const Values& outputs) {
  std::vector<Column> columns = columns_of(operation.outputs, outputs);
  std::erase_if(columns, [](const Column& column) { return column.table_width == 0; });
  const Output& main = operation.outputs[0];
  if (main.kind == Output::Kind::value && !columns.empty() &&
      std::holds_alternative<Array>(outputs.at(main.name))) {
    columns.push_back({main.name, &outputs.at(main.name), 0, 1});
  }
  return columns;
}

std::size_t rows_of(const std::vector<Column>& columns) {
  const auto table =
      std::ranges::find_if(columns, [](const Column& it) { return it.table_width > 0; });
  return table == columns.end() ? 1 : table->rows();
}

}  // namespace inspan
