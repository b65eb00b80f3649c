#include "report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "io/text_cell.h"
#include "report/delimited.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxNumbersForPeople = 9;

/// None for whole numbers; otherwise enough for five digits of the largest.
int decimals_for(const std::vector<double>& numbers) {
  double largest = 1;
  bool is_whole = true;
  for (const double number : numbers) {
    if (!std::isfinite(number)) continue;
    largest = std::max(largest, std::abs(number));
    is_whole = is_whole && number == std::floor(number);
  }
  return is_whole ? 0 : std::max(1, 4 - static_cast<int>(std::log10(largest)));
}

}  // namespace

Table::Own& Table::column_named(std::string_view name, std::size_t earlier_ones) {
  for (Own& own : columns_) {
    if (own.name == name && earlier_ones-- == 0) return own;
  }
  return columns_.emplace_back(Own{std::string(name)});
}

void Table::add(const std::vector<Column>& columns, std::size_t rows,
                const std::optional<std::string>& file) {
  const Value name = file.value_or("");
  std::vector<Column> all = columns;
  if (file) {
    std::erase_if(all, [](const Column& column) { return column.name == "file"; });
    all.insert(all.begin(), {"file", &name});
  }
  const std::size_t first = std::min(rows_, most_rows_);
  const std::size_t count = std::min(rows, most_rows_ - first);
  for (auto column = all.begin(); column != all.end(); ++column) {
    Own& own = column_named(column->name, static_cast<std::size_t>(std::ranges::count(
                                              all.begin(), column, column->name, &Column::name)));
    own.cells.resize(first);
    for (std::size_t row = 0; row < count; ++row) {
      const std::string* words = column->words(row);
      own.is_text = own.is_text || words != nullptr;
      own.cells.push_back(words != nullptr ? Cell{*words, std::nullopt}
                                           : Cell{number_cell(*column, row), column->number(row)});
    }
  }
  for (Own& own : columns_) own.cells.resize(first + count);
  rows_ += rows;
}

void Table::add(const Output& described, const Records& records,
                const std::optional<std::string>& file) {
  if (records.size() == 0) add(columns_of(described.fields, {}), 0, file);
  for (std::size_t at = 0; at < records.size(); ++at) {
    const Values record = records.at(at);
    const std::vector<Column> columns = columns_of(described.fields, record);
    add(columns, rows_of(columns), file);
  }
}

std::vector<std::string> Table::lines_for_people() const {
  const std::size_t shown = std::min(rows_, most_rows_);
  if (shown == 0) return {};
  std::vector<std::string> lines(shown + 1);
  std::size_t columns_of_numbers = 0;
  for (const Own& own : columns_) {
    if (own.is_text) {
      std::vector<std::string> words = {own.name};
      for (const Cell& cell : own.cells) words.push_back(printable(cell.text));
      const std::size_t width = std::ranges::max(words, {}, &std::string::size).size();
      for (std::size_t row = 0; row <= shown; ++row)
        lines[row] += fmt::format("  {:<{}}", words[row], width);
    } else if (++columns_of_numbers <= kMaxNumbersForPeople) {
      std::vector<double> numbers(shown);
      std::ranges::transform(own.cells, numbers.begin(),
                             [](const Cell& cell) { return cell.number.value_or(0); });
      const std::size_t width = std::max<std::size_t>(9, own.name.size());
      const int decimals = decimals_for(numbers);
      lines[0] += fmt::format(" {:>{}}", own.name, width);
      for (std::size_t row = 0; row < shown; ++row) {
        const double number = numbers[row];
        if (!own.cells[row].number) {
          lines[row + 1] += std::string(width + 1, ' ');
        } else if (own.name == "evalue") {  // It spans many powers of ten.
          lines[row + 1] += fmt::format(" {:>{}.2g}", number, width);
        } else {
          lines[row + 1] += fmt::format(" {:>{}.{}f}", number, width, decimals);
        }
      }
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  if (shown < rows_)
    lines.push_back(fmt::format("  ... and {} more (--json or --out gives all)", rows_ - shown));
  return lines;
}

std::string Table::delimited(char separator) const {
  std::string text;
  for (std::size_t row = 0; row <= std::min(rows_, most_rows_) && !columns_.empty(); ++row) {
    for (const Own& own : columns_) {
      text += row == 0
                  ? own.name
                  : (own.is_text ? text_cell(own.cells[row - 1].text) : own.cells[row - 1].text);
      text += separator;
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace inspan
