// Checks and parses the values of parameters.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/fail.h"
#include "core/text.h"
#include "schema/operation.h"

namespace inspan {

namespace {

[[noreturn]] void reject(const Parameter& parameter, const std::string& given) {
  fail(ErrorCode::invalid_argument, "{} must be {}, not {}", parameter.name,
       parameter.expectation(), given);
}

bool is_text(KindOf<Parameter::Kind> kind) {
  using Kind = Parameter::Kind;
  return kind == Kind::text || kind == Kind::words || kind == Kind::path;
}

std::optional<double> number_in(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

/// Finite numbers with commas. Brackets, as around a matrix's rows, are passed over.
std::optional<std::vector<double>> read_reals(std::string text) {
  std::erase_if(text, [](char letter) {
    return std::string_view("[]()").find(letter) != std::string_view::npos;
  });
  std::vector<double> list;
  if (trim(text).empty()) return list;
  for (const std::string_view part : split(text, ',')) {
    list.push_back(parse_number<double>(part).value_or(NAN));
    if (!std::isfinite(list.back())) return std::nullopt;
  }
  return list;
}

/// "30", "30x40" or "30,40" for a size; "x,y,width,height" for a box. Brackets may surround it.
std::optional<Value> read_pixels(Parameter::Kind kind, std::string_view text) {
  const std::string_view inner = trim(text);
  const bool has_brackets = (inner.starts_with('(') && inner.ends_with(')')) ||
                            (inner.starts_with('[') && inner.ends_with(']'));
  const std::string list =
      replace_all(has_brackets ? inner.substr(1, inner.size() - 2) : inner, 'x', ',');
  std::vector<std::int32_t> numbers;
  for (const std::string_view part : split(list, ',')) {
    const std::optional<double> number = parse_number<double>(part);
    if (!number || *number != std::floor(*number) || std::abs(*number) > 1e9) return std::nullopt;
    numbers.push_back(static_cast<std::int32_t>(*number));
  }
  if (kind == Parameter::Kind::size && numbers.size() <= 2) return Size{numbers[0], numbers.back()};
  if (kind != Parameter::Kind::box || numbers.size() != 4) return std::nullopt;
  return Box{numbers[0], numbers[1], numbers[2], numbers[3]};
}

/// An empty text gives none, which stands for the default.
std::optional<std::vector<std::int64_t>> read_integers(const Parameter& parameter,
                                                       std::string_view text) {
  constexpr std::size_t kMaxCount = 100;
  std::vector<std::int64_t> list;
  for (const std::string_view part :
       text.empty() ? std::vector<std::string_view>() : split(text, ',')) {
    const double number = parse_number<double>(part).value_or(0.5);
    if (number != std::floor(number) || number < parameter.min || number > parameter.max ||
        list.size() == kMaxCount) {
      return std::nullopt;
    }
    list.push_back(static_cast<std::int64_t>(number));
  }
  return list;
}

}  // namespace

std::string Parameter::expectation() const {
  switch (kind.plain) {
    case Kind::flag:
      return "true or false";
    case Kind::integer:
      return fmt::format("a whole number from {} to {}", min, max);
    case Kind::real:
      return fmt::format("a number from {} to {}", min, max);
    case Kind::size:
      return "whole pixels, as 30 or 30x40";
    case Kind::box:
      return "whole pixels, as x,y,width,height";

    case Kind::integers:
      return fmt::format("whole numbers from {} to {}, with commas", min, max);
    case Kind::reals:
      return "finite numbers, with commas";
    case Kind::text:
    case Kind::words:
      return "text";
    case Kind::path:
      return "a path";
    case Kind::data:
      return std::string(kind.data->expectation);
    case Kind::choice:
      break;
  }
  return "one of " + join(choices, ", ");
}

Value Parameter::check(const Value& value) const {
  if (std::holds_alternative<std::monostate>(value)) return default_value;
  const auto* text = std::get_if<std::string>(&value);
  if (kind == Kind::flag && std::holds_alternative<bool>(value)) return value;
  if (kind == Kind::choice && text != nullptr && std::ranges::count(choices, *text) > 0) {
    return value;
  }
  if ((is_text(kind) || takes_name()) && text != nullptr) return value;
  if (kind.data != nullptr && kind.data->holds(value)) return value;
  if (kind == Kind::integers) {
    if (auto list = read_integers(*this, to_text(value))) return std::move(*list);
  }
  if (kind == Kind::reals) {
    if (auto list = read_reals(to_text(value))) return std::move(*list);
  }
  if (kind == Kind::size || kind == Kind::box) {
    const Value pixels = read_pixels(kind.plain, lower_case(to_text(value))).value_or(Value());
    const auto* size = std::get_if<Size>(&pixels);
    const auto* box = std::get_if<Box>(&pixels);
    if (size != nullptr && size->width >= 0 && size->height >= 0) return *size;
    if (box != nullptr && box->width > 0 && box->height > 0) return *box;
  }
  if (const auto number = number_in(value); number && *number >= min && *number <= max) {
    if (kind == Kind::real) return *number;
    if (kind == Kind::integer && std::holds_alternative<std::int64_t>(value)) return value;
    if ((kind == Kind::integer || takes_number) && *number == std::floor(*number)) {
      return static_cast<std::int64_t>(*number);
    }
  }
  reject(*this, text != nullptr ? quote(*text) : to_text(value));
}

Value Parameter::parse(std::string_view text) const {
  const std::string word = lower_case(trim(text));
  if (takes_name() || is_text(kind)) return std::string(text);
  if (kind == Kind::integers || kind == Kind::reals) return check(word);
  if (const auto number = parse_number<double>(word); number && takes_number) return check(*number);
  if (kind == Kind::choice || kind == Kind::size || kind == Kind::box) return check(word);
  if (const auto whole = parse_number<std::int64_t>(word); whole && kind == Kind::integer)
    return check(*whole);
  if (kind == Kind::flag) {
    if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  } else if (const auto number = parse_number<double>(word)) {
    return check(*number);
  }
  reject(*this, quote(text));
}

}  // namespace inspan
