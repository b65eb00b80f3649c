#include "report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/elements.h"
#include "core/text.h"
#include "image/kinds.h"
#include "io/array_text.h"
#include "report/table.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxRowsForPeople = 20;

struct Excerpt {
  std::string_view title{};
  Table table{kMaxRowsForPeople};
};

/// Of the tables, or else of the last records.
Excerpt excerpt_of(const Operation& operation, const Values& outputs) {
  Excerpt excerpt;
  if (const std::vector<Column> columns = table_columns(operation, outputs); !columns.empty()) {
    excerpt.title = operation.outputs[0].name;
    excerpt.table.add(columns, rows_of(columns));
    return excerpt;
  }
  for (const Output& output : std::views::reverse(operation.outputs)) {
    const auto* records = std::get_if<std::shared_ptr<const Records>>(&outputs.at(output.name));
    if (records == nullptr) continue;
    excerpt.title = output.name;
    Output brief = output;
    if (!output.shown.empty()) brief.fields.clear();
    for (const std::string& name : output.shown)
      brief.fields.push_back(*std::ranges::find(output.fields, name, &Output::name));
    excerpt.table.add(brief, **records);
    break;
  }
  return excerpt;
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
  std::vector<std::string> lines = excerpt.table.lines_for_people();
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
  if (!excerpt.title.empty() && operation.outputs[0].kind != Output::Kind::value)
    facts.push_back(fmt::format("{}: {}", excerpt.title, excerpt.table.rows()));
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
