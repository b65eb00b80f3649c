#include "io/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/elements.h"
#include "core/text.h"
#include "io/arrays.h"

namespace inspan {
namespace {

struct Column {
  std::string_view name;
  std::span<const double> table;
  std::size_t index;
  std::size_t table_width;

  [[nodiscard]] std::size_t rows() const { return table.size() / table_width; }
  [[nodiscard]] double at(std::size_t row) const { return table[row * table_width + index]; }
};

std::vector<Column> columns_of(const Operation& operation, const Values& outputs) {
  std::vector<Column> columns;
  for (const Output& output : operation.outputs) {
    for (std::size_t index = 0; index < output.columns.size(); ++index) {
      columns.push_back({output.columns[index],
                         std::get<Array>(outputs.at(output.name)).values<double>(), index,
                         output.columns.size()});
    }
  }
  return columns;
}

/// None for whole numbers; otherwise enough for five digits of the largest.
int decimals_for(const Column& column, std::size_t rows) {
  double largest = 1;
  bool is_whole = true;
  for (std::size_t row = 0; row < rows; ++row) {
    largest = std::max(largest, std::abs(column.at(row)));
    is_whole = is_whole && column.at(row) == std::floor(column.at(row));
  }
  return is_whole ? 0 : std::max(1, 4 - static_cast<int>(std::log10(largest)));
}

/// For an operation whose main result is a value. That may have gone to a file, or been explained.
std::string value_for_people(const Operation& operation, const Values& outputs) {
  std::string text;
  for (const Output& output : operation.outputs) {
    const Value& value = outputs.at(output.name);
    const auto* array = std::get_if<Array>(&value);
    if (output.kind == Output::Kind::value && array != nullptr) {
      text += array_for_people(*array) + "\n";
    } else if (output.may_be_absent) {
      text += to_text(value);
    }
  }
  const auto extents = std::get<Array>(outputs.at("shape")).values<std::int64_t>();
  return fmt::format("{}{} {}\n", text, to_text(outputs.at("dtype")),
                     to_text(Shape(extents.begin(), extents.end())));
}

}  // namespace

std::string delimited_table(const Operation& operation, const Values& outputs, char separator) {
  if (const Output& main = operation.outputs[0]; main.kind == Output::Kind::value) {
    return delimited_array(std::get<Array>(outputs.at(main.name)), separator);
  }
  const std::vector<Column> columns = columns_of(operation, outputs);
  std::string text;
  for (const Column& column : columns) text += fmt::format("{}{}", column.name, separator);
  text.back() = '\n';
  for (std::size_t row = 0; row < columns[0].rows(); ++row) {
    for (const Column& column : columns) {
      fmt::format_to(std::back_inserter(text), "{}{}", column.at(row), separator);
    }
    text.back() = '\n';
  }
  return text;
}

std::string table_for_people(const Operation& operation, const Values& outputs) {
  if (operation.outputs[0].kind == Output::Kind::value) return value_for_people(operation, outputs);
  constexpr std::size_t kMostRows = 20;
  const std::vector<Column> columns = columns_of(operation, outputs);
  const std::size_t rows = columns.empty() ? 0 : columns[0].rows();
  const std::size_t shown = std::min(rows, kMostRows);
  std::vector<std::string> lines(shown > 0 ? shown + 1 : 0);
  for (const Column& column : columns) {
    const int decimals = decimals_for(column, shown);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line] += line == 0 ? fmt::format(" {:>9}", column.name)
                               : fmt::format(" {:>9.{}f}", column.at(line - 1), decimals);
    }
  }
  if (shown < rows) {
    lines.push_back(fmt::format("  ... and {} more (--json or --out gives all)", rows - shown));
  }

  std::vector<std::string> facts;
  if (!columns.empty()) facts.push_back(fmt::format("{}: {}", operation.outputs[0].name, rows));
  for (const Output& output : operation.outputs) {
    if (output.kind != Output::Kind::integer && output.kind != Output::Kind::text) continue;
    facts.push_back(fmt::format("{}: {}", replace_all(output.name, '_', ' '),
                                to_text(outputs.at(output.name))));
  }
  lines.push_back(join(facts, ", "));
  return join(lines, "\n") + "\n";
}

}  // namespace inspan
