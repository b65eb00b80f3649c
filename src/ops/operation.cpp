#include "ops/operation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "schedule/device_choice.h"

namespace inspan {
namespace {

[[noreturn]] void reject(const Parameter& parameter, const std::string& given) {
  fail(ErrorCode::invalid_argument, "{} must be {}, not {}", parameter.name,
       parameter.expectation(), given);
}

bool is_text(Parameter::Kind kind) {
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
  constexpr std::size_t kMost = 100;
  std::vector<std::int64_t> list;
  for (const std::string_view part :
       text.empty() ? std::vector<std::string_view>() : split(text, ',')) {
    const double number = parse_number<double>(part).value_or(0.5);
    if (number != std::floor(number) || number < parameter.min || number > parameter.max ||
        list.size() == kMost) {
      return std::nullopt;
    }
    list.push_back(static_cast<std::int64_t>(number));
  }
  return list;
}

bool same_records(const Records& left, const Records& right) {
  for (std::size_t at = 0; left.size() == right.size() && at < left.size(); ++at) {
    if (!identical(left.at(at), right.at(at))) return false;
  }
  return left.size() == right.size();
}

}  // namespace

Output whole_table(std::string name, std::string help, std::vector<std::string> columns) {
  return {.name = std::move(name),
          .kind = Output::Kind::table,
          .help = std::move(help),
          .columns = std::move(columns),
          .dtype = DType::int32};
}

Output boxes_output(std::string name, std::string help) {
  return whole_table(std::move(name), std::move(help), {"x", "y", "width", "height"});
}

std::string to_text(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return fmt::format("{}", *whole);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* size = std::get_if<Size>(&value)) {
    return fmt::format("{}x{}", size->width, size->height);
  }
  if (const auto* box = std::get_if<Box>(&value)) {
    return fmt::format("{},{},{},{}", box->x, box->y, box->width, box->height);
  }
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&value))
    return fmt::format("{}", fmt::join(*list, ","));
  if (const auto* list = std::get_if<std::vector<double>>(&value))
    return fmt::format("{}", fmt::join(*list, ","));
  if (const auto* list = std::get_if<std::vector<std::string>>(&value)) return join(*list, ",");
  if (std::holds_alternative<Cascade>(value)) return "a cascade";
  if (const auto* array = std::get_if<Array>(&value)) {
    return "an array of shape " + to_text(array->shape());
  }
  return {};
}

bool identical(const Values& left, const Values& right) {
  return std::ranges::equal(left, right, [](const auto& one, const auto& other) {
    if (one.first != other.first || one.second.index() != other.second.index()) return false;
    using Rows = std::shared_ptr<const Records>;
    if (const auto* rows = std::get_if<Rows>(&one.second))
      return same_records(**rows, *std::get<Rows>(other.second));
    const auto* array = std::get_if<Array>(&one.second);
    return array != nullptr ? array->identical_to(std::get<Array>(other.second))
                            : to_text(one.second) == to_text(other.second);
  });
}

bool agree(const Sample& sample, const Values& left, const Values& right) {
  if (sample.tolerance == 0 && sample.array_tolerance == 0) return identical(left, right);
  return std::ranges::equal(left, right, [&](const auto& one, const auto& other) {
    if (one.first != other.first || one.second.index() != other.second.index()) return false;
    if (const auto* real = std::get_if<double>(&one.second)) {
      return std::abs(*real - std::get<double>(other.second)) <= sample.tolerance * std::abs(*real);
    }
    const Array* array = std::get_if<Array>(&one.second);
    if (array != nullptr && array->dtype() == DType::float32 && sample.array_tolerance > 0) {
      const Array& theirs = std::get<Array>(other.second);
      return std::ranges::equal(
          array->values<float>(), theirs.values<float>(),
          [&](float x, float y) { return std::abs(x - y) <= sample.array_tolerance; });
    }
    const bool is_exact = std::holds_alternative<bool>(one.second) ||
                          std::holds_alternative<std::int64_t>(one.second);
    return !is_exact || to_text(one.second) == to_text(other.second);
  });
}

std::string Parameter::expectation() const {
  switch (kind) {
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
    case Kind::cascade:
      return "a cascade's name or file";
    case Kind::integers:
      return fmt::format("whole numbers from {} to {}, with commas", min, max);
    case Kind::reals:
      return "finite numbers, with commas";
    case Kind::text:
    case Kind::words:
      return "text";
    case Kind::path:
      return "a path";
    case Kind::terrain:
    case Kind::structure:
    case Kind::table:
    case Kind::image:
      return "a file or an array";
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
  if (kind == Kind::cascade && (text != nullptr || std::holds_alternative<Cascade>(value))) {
    return value;
  }
  if ((is_text(kind) && text != nullptr) ||
      (kind == Kind::terrain && std::holds_alternative<Terrain>(value)) ||
      (kind == Kind::structure && std::holds_alternative<Structure>(value)) ||
      ((kind == Kind::table || kind == Kind::image) && std::holds_alternative<Array>(value))) {
    return value;
  }
  if (kind == Kind::integers) {
    if (auto list = read_integers(*this, to_text(value))) return std::move(*list);
  }
  if (kind == Kind::reals) {
    if (auto list = read_reals(to_text(value))) return std::move(*list);
  }
  if (kind == Kind::size || kind == Kind::box) {
    const Value pixels = read_pixels(kind, lower_case(to_text(value))).value_or(Value());
    const auto* size = std::get_if<Size>(&pixels);
    const auto* box = std::get_if<Box>(&pixels);
    if (size != nullptr && size->width >= 0 && size->height >= 0) return *size;
    if (box != nullptr && box->width > 0 && box->height > 0) return *box;
  }
  if (const auto number = number_in(value); number && *number >= min && *number <= max) {
    if (kind == Kind::real) return *number;
    if ((kind == Kind::integer || takes_number) && *number == std::floor(*number)) {
      return static_cast<std::int64_t>(*number);
    }
  }
  reject(*this, text != nullptr ? quote(*text) : to_text(value));
}

Value Parameter::parse(std::string_view text) const {
  const std::string word = lower_case(trim(text));
  if (kind == Kind::cascade || is_text(kind)) return std::string(text);
  if (kind == Kind::integers || kind == Kind::reals) return check(word);
  if (const auto number = parse_number<double>(word); number && takes_number) return check(*number);
  if (kind == Kind::choice || kind == Kind::size || kind == Kind::box) return check(word);
  if (kind == Kind::flag) {
    if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  } else if (const auto number = parse_number<double>(word)) {
    return check(*number);
  }
  reject(*this, quote(text));
}

const Parameter& Operation::parameter(std::string_view key) const {
  const auto found = std::ranges::find(parameters, replace_all(key, '-', '_'), &Parameter::name);
  if (found != parameters.end()) return *found;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Parameter::name);
  fail(ErrorCode::invalid_argument, "{} has no parameter {}; it has {}", name, quote(key),
       join(names, ", "));
}

const Input* Operation::find_input(std::string_view key) const {
  const auto found = std::ranges::find(inputs, key, &Input::name);
  return found == inputs.end() ? nullptr : &*found;
}

const Output& Operation::output(std::string_view key) const {
  return *std::ranges::find(outputs, key, &Output::name);
}

const Input* Operation::named_arrays() const {
  const bool has_them = !inputs.empty() && inputs.back().kind == Input::Kind::named_arrays;
  return has_them ? &inputs.back() : nullptr;
}

Values Operation::run(const Values& arguments, Job& job) const {
  Values checked;
  for (const auto& [key, value] : arguments) {
    if (find_input(key) != nullptr) {
      checked[key] = value;
    } else {
      const Parameter& described = parameter(key);
      checked[described.name] = described.check(value);
    }
  }
  for (const Parameter& described : parameters) {
    checked.try_emplace(described.name, described.default_value);
  }
  for (const Input& input : inputs) {
    if (input.kind == Input::Kind::named_arrays) checked.try_emplace(input.name, NamedArrays());
    if (std::holds_alternative<std::monostate>(checked[input.name]) && !input.is_optional()) {
      fail(ErrorCode::invalid_argument, "{} needs its input {}", name, quote(input.name));
    }
  }

  job.set_operation(name);
  const Layer layer(job.profiler(), name, "");
  {
    const Layer opening(job.profiler(), "find devices", "cpu", Activity::setup);
    for (const DeviceSlot* slot : choose_devices(job).named) job.credit(id_of(slot), 0);
  }
  job.checkpoint();
  return body(checked, job);
}

}  // namespace inspan
