#include "terrain/formats/point_parser.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "terrain/formats/point_fields.h"

namespace inspan {

namespace {

/// As in 1,050 and 12,345,678.5, but not 0,125.
bool parts_thousands(std::string_view field, char mark) {
  field.remove_prefix(std::min(field.find_first_not_of("+-"), field.size()));
  const std::vector<std::string_view> groups =
      split(field.substr(0, field.find(mark == ',' ? '.' : ',')), mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](std::string_view group) { return group.size() == 3; });
}

}  // namespace

PointParser::PointParser(PointLayout layout, const ReadOptions& reading)
    : layout_(std::move(layout)),
      no_data_(reading.no_data.value_or(NAN)),
      thousands_(reading.decimal == "auto" ? '\0' : (reading.decimal == "point" ? ',' : '.')) {
  for (std::size_t column = 0; column < layout_.width; ++column) {
    if (std::ranges::count(layout_.columns, column) == 0) other_columns_.push_back(column);
  }
}

void PointParser::add(std::string_view line, std::size_t number, std::vector<double>& points) {
  if (is_no_data_line(line)) return refuse_commented_point(line, number);
  if (number < layout_.first_line) return;
  split_fields(line, layout_.separator, fields_);
  if (fields_.size() != layout_.width && layout_.separator == '\t')
    split_fields(line, ' ', fields_);
  while (fields_.size() > layout_.width && fields_.back().empty()) fields_.pop_back();
  if (fields_.size() <= std::ranges::max(layout_.columns) || fields_.size() > layout_.width) {
    fail(ErrorCode::bad_input, "line {} has {} fields, and the first point has {}: {}", number + 1,
         fields_.size(), layout_.width, quote(line));
  }
  std::array<double, kPointWidth> point = {0, 0, 0, 1};
  for (std::size_t role = 0; role < layout_.columns.size(); ++role)
    point[role] = read(fields_[layout_.columns[role]], role, number);
  if (point[2] == no_data_) point[2] = NAN;
  if (!std::isfinite(point[0] + point[1])) return;
  refuse_summary(line, number);
  points.insert(points.end(), point.begin(), point.end());
  for (std::size_t axis = 0; axis < sums_.size(); ++axis)
    sums_[axis] += std::exchange(last_[axis], std::isnan(point[axis]) ? 0 : point[axis]);
  ++count_;
}

double PointParser::read(std::string_view field, std::size_t role, std::size_t number) {
  std::string joined;
  if (thousands_ != 0 && field.find(thousands_) != std::string_view::npos) {
    if (!parts_thousands(field, thousands_))
      fail(ErrorCode::bad_input, "line {}: {} does not have the decimal mark that was given",
           number + 1, quote(field));
    std::erase(joined = field, thousands_);
  }
  const std::optional<double> value = number_in_field(joined.empty() ? field : joined);
  if (!value) {
    fail(ErrorCode::bad_input, "line {}: {} is not a number{}", number + 1, quote(field),
         parts_thousands(field, ',') || parts_thousands(field, '.')
             ? "; for marks of thousands, set decimal to point or comma"
             : "");
  }
  if (thousands_ == 0 && !std::isnan(*value)) note_spelling(field, role, number);
  return *value;
}

void PointParser::note_spelling(std::string_view field, std::size_t role, std::size_t number) {
  const auto* mark =
      std::ranges::find_if(field, [](char letter) { return letter == '.' || letter == ','; });
  Spelling& own = spellings_[role];
  if (mark == field.end()) {
    own.has_bare_number = true;
    return;
  }
  if (mark_ != 0 && mark_ != *mark) {
    fail(ErrorCode::bad_input,
         "line {}: with both points and commas in its numbers, {} is ambiguous; set decimal to "
         "point or comma",
         number + 1, quote(field));
  }
  mark_ = *mark;
  is_mark_decimal_ = is_mark_decimal_ || !parts_thousands(field, mark_);
  if (!is_mark_decimal_ && own.doubt.empty())
    own.doubt = fmt::format("line {}: {}", number + 1, quote(field));
}

/// A first field that is a label may well begin with #. One that is a coordinate does not.
void PointParser::refuse_commented_point(std::string_view line, std::size_t number) {
  if (other_columns_.empty() || other_columns_[0] != 0 || number + 1 < layout_.first_line) return;
  split_fields(line, layout_.separator, fields_);
  const auto is_number = [&](std::size_t column) {
    return std::isfinite(number_in_field(fields_[column]).value_or(NAN));
  };
  if (fields_.size() != layout_.width || !std::ranges::all_of(layout_.columns, is_number)) return;
  fail(ErrorCode::bad_input,
       "line {} may be a point or a comment: {}; put its name in quotes, or delete it", number + 1,
       quote(line));
}

void PointParser::refuse_summary(std::string_view line, std::size_t number) const {
  constexpr std::array<std::string_view, 18> kWords = {
      "total",  "totals",  "grand total", "subtotal", "sum",    "summe",
      "gesamt", "mean",    "average",     "avg",      "median", "min",
      "max",    "minimum", "maximum",     "count",    "std",    "stdev"};
  for (const std::size_t column : other_columns_) {
    // Among later columns, such words are remarks.
    if (column > std::ranges::min(layout_.columns)) return;
    const std::string_view field = fields_[column];
    if (field.size() < 3 || std::isalpha(static_cast<unsigned char>(field[2])) == 0 ||
        std::ranges::count(kWords, lower_case(field.substr(0, field.find(':')))) == 0)
      continue;
    fail(ErrorCode::bad_input,
         "line {} looks like a spreadsheet's summary, not a point: {}; delete it, or rename the "
         "point",
         number + 1, quote(line));
  }
}

void PointParser::finish() const {
  // Semicolons come with decimal commas, and other separators mostly with points.
  const bool is_usual = (mark_ == ',') == (layout_.separator == ';');
  for (const Spelling& own : spellings_) {
    if (is_mark_decimal_ || own.doubt.empty()) continue;
    const bool has_bare_number = std::ranges::any_of(spellings_, &Spelling::has_bare_number);
    if (mark_ == ',' ? has_bare_number || !is_usual : own.has_bare_number && !is_usual)
      fail(ErrorCode::bad_input,
           "{} may have a decimal mark or one of thousands; set decimal to point or comma",
           own.doubt);
  }
  const auto is_sum = [](double sum, double last) {
    return std::abs(sum - last) <= 1e-6 * std::abs(sum);
  };
  if (count_ > 4 && sums_[0] != 0 && sums_[1] != 0 && sums_[2] != 0 &&
      std::ranges::equal(sums_, last_, is_sum))
    fail(ErrorCode::bad_input, "its last row is the sum of the others, not a point; delete it");
}

}  // namespace inspan
