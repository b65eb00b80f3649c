#include "report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/elements.h"
#include "core/text.h"
#include "image/kinds.h"
#include "io/array_text.h"
#include "report/columns.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxRowsForPeople = 20;
constexpr std::size_t kMaxColumnsForPeople = 9;

/// The first rows, and how many there are in all.
struct Excerpt {
  std::string_view title;
  std::size_t rows = 0;
  std::vector<std::string_view> names{};
  std::vector<std::vector<double>> cells{};       ///< By column.
  std::vector<std::vector<std::string>> words{};  ///< Instead, for a column of text.

  void add(const std::vector<Column>& columns, std::size_t count) {
    names.resize(std::min(columns.size(), kMaxColumnsForPeople));
    cells.resize(names.size());
    words.resize(names.size());
    for (std::size_t at = 0; at < names.size(); ++at) {
      names[at] = columns[at].name;
      const auto* text = std::get_if<std::string>(columns[at].value);
      if (text != nullptr) words[at].push_back(printable(*text));
      for (std::size_t row = 0; text == nullptr && row < count; ++row)
        cells[at].push_back(columns[at].number(row));
    }
  }
};

/// Of the tables, or else of the last records.
Excerpt excerpt_of(const Operation& operation, const Values& outputs) {
  if (const std::vector<Column> columns = table_columns(operation, outputs); !columns.empty()) {
    Excerpt excerpt{operation.outputs[0].name, rows_of(columns)};
    excerpt.add(columns, std::min(excerpt.rows, kMaxRowsForPeople));
    return excerpt;
  }
  for (const Output& output : std::views::reverse(operation.outputs)) {
    const auto* records = std::get_if<std::shared_ptr<const Records>>(&outputs.at(output.name));
    if (records == nullptr) continue;
    Excerpt excerpt{output.name, (*records)->size()};
    for (std::size_t at = 0; at < std::min(excerpt.rows, kMaxRowsForPeople); ++at) {
      const Values record = (*records)->at(at);
      excerpt.add(columns_of(output.fields, record), 1);
    }
    return excerpt;
  }
  return {};
}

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

std::vector<std::string> aligned_lines(const Excerpt& excerpt) {
  const std::size_t shown = std::min(excerpt.rows, kMaxRowsForPeople);
  std::vector<std::string> lines(shown > 0 ? shown + 1 : 0);
  for (std::size_t at = 0; at < excerpt.names.size() && shown > 0; ++at) {
    if (const std::vector<std::string>& words = excerpt.words[at]; !words.empty()) {
      const std::size_t widest = std::max(excerpt.names[at].size(),
                                          std::ranges::max(words, {}, &std::string::size).size());
      const std::size_t width = at + 1 < excerpt.names.size() ? widest : 0;
      for (std::size_t row = 0; row <= shown; ++row) {
        const std::string_view word = row == 0 ? excerpt.names[at] : words[row - 1];
        lines[row].append("  ").append(word).append(width - std::min(width, word.size()), ' ');
      }
      continue;
    }
    const std::size_t width = std::max<std::size_t>(9, excerpt.names[at].size());
    const int decimals = decimals_for(excerpt.cells[at]);
    lines[0] += fmt::format(" {:>{}}", excerpt.names[at], width);
    for (std::size_t row = 0; row < shown; ++row) {
      lines[row + 1] += fmt::format(" {:>{}.{}f}", excerpt.cells[at][row], width, decimals);
    }
  }
  if (shown < excerpt.rows) {
    lines.push_back(
        fmt::format("  ... and {} more (--json or --out gives all)", excerpt.rows - shown));
  }
  return lines;
}

/// For an expression, whose value may have gone to a file, or been explained.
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

/// In blocks, one under the other; they stand for the tables. Empty if there are none.
std::string sequences_for_people(const Operation& operation, const Values& outputs) {
  constexpr std::size_t kLetters = 80;
  std::string text;
  for (std::size_t first = 0;; first += kLetters) {
    const std::size_t before = text.size();
    for (const Output& output : operation.outputs) {
      if (output.kind != Output::Kind::sequence) continue;
      const std::string_view letters = std::get<std::string>(outputs.at(output.name));
      if (first >= letters.size()) continue;
      text += fmt::format("{:8}{}\n", split(output.name, '_')[0], letters.substr(first, kLetters));
    }
    if (text.size() == before) return text;
    text += '\n';
  }
}

std::string wrapped(const std::vector<std::string>& facts) {
  constexpr std::size_t kWidth = 100;
  std::string text;
  for (const std::string& fact : facts) {
    const std::size_t used = text.size() - (text.rfind('\n') + 1);
    text += text.empty() ? "" : (used + fact.size() + 2 > kWidth ? ",\n" : ", ");
    text += fact;
  }
  return text;
}

}  // namespace

std::string table_for_people(const Operation& operation, const Values& outputs) {
  if (operation.named_arrays() != nullptr) return value_for_people(operation, outputs);
  const Excerpt excerpt = excerpt_of(operation, outputs);
  std::vector<std::string> lines = aligned_lines(excerpt);
  std::vector<std::string> facts;
  const auto* main = std::get_if<Array>(&outputs.at(operation.outputs[0].name));
  if (operation.outputs[0].kind == Output::Kind::value && main != nullptr &&
      excerpt.title.empty()) {
    const std::string numbers = array_for_people(*main, 4);
    (main->ndim() == 0 ? facts : lines)
        .push_back(fmt::format("{}:{}{}", operation.outputs[0].name, main->ndim() > 1 ? '\n' : ' ',
                               numbers));
  }
  if (operation.outputs[0].kind == kImage && main != nullptr) {
    facts.push_back(
        fmt::format("image: {} x {} pixels (--out writes it)", main->shape()[1], main->shape()[0]));
  }
  if (!excerpt.title.empty()) facts.push_back(fmt::format("{}: {}", excerpt.title, excerpt.rows));
  for (const Output& output : operation.outputs) {
    using Kind = Output::Kind;
    const bool is_single = output.kind == Kind::integer || output.kind == Kind::text ||
                           output.kind == Kind::flag || output.kind == Kind::real;
    const Value& value = outputs.at(output.name);
    if (!is_single || std::holds_alternative<std::monostate>(value)) continue;
    const auto* real = std::get_if<double>(&value);
    const std::string fact =
        real != nullptr ? fmt::format("{:.10g}", *real) : printable(to_text(value));
    facts.push_back(fmt::format("{}: {}", replace_all(output.name, '_', ' '), fact));
  }
  if (facts.empty() && lines.empty()) return "";
  lines.push_back(wrapped(facts));
  const std::string sequences = sequences_for_people(operation, outputs);
  return (sequences.empty() ? join(lines, "\n") : sequences + lines.back()) + "\n";
}

}  // namespace inspan
