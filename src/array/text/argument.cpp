#include "array/text/argument.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "array/language/build.h"
#include "core/element_types.h"
#include "core/memory/buffer_pool.h"
#include "core/text.h"

namespace inspan::lazy {
namespace {

std::string describe(const Argument& argument) {
  if (const auto* array = argument.get<Expr>()) {
    if (array->node()->is_weak && !is_complex(array->dtype())) {
      if (array->dtype() == DType::uint64) return fmt::format("{}", array->item<std::uint64_t>());
      if (!is_float(array->dtype())) return fmt::format("{}", array->node()->settings[0]);
      const std::string digits = fmt::format("{}", constant_in(*array).value_or(0));
      return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
    }
    return fmt::format("an array of {} and shape {}", name_of(array->dtype()),
                       to_text(array->shape()));
  }
  if (const auto* text = argument.get<std::string>()) return quote(*text);
  if (const auto* items = argument.get<Argument::Tuple>())
    return fmt::format("a list of {}", items->size());
  return argument.get<Argument::None>() != nullptr ? "None" : "a slice";
}

/// Numbers go straight into memory: stacking would run a kernel for each.
Expr array_of(const std::vector<Expr>& items) {
  if (items.empty()) return zeros({0});
  if (!std::ranges::all_of(items, [](const Expr& item) {
        return item.node()->is_weak && !is_complex(item.dtype());
      })) {
    return stack(items);
  }
  DType dtype = common_type(items);
  if (dtype == DType::uint64 &&
      std::ranges::any_of(items, [](const Expr& item) { return item.item() < 0; }))
    dtype = DType::float64;
  const std::size_t bytes = size_of(dtype);
  const std::shared_ptr<void> memory = acquire_memory(items.size() * bytes);
  for (std::size_t at = 0; at < items.size(); ++at) {
    const Bits bits = cast_bits(items[at].node()->settings[0], items[at].dtype(), dtype);
    std::memcpy(static_cast<std::byte*>(memory.get()) + at * bytes, &bits, bytes);
  }
  return Array(dtype, {items.size()}, memory);
}

}  // namespace

void ArgumentReader::reject(std::string_view wanted) const {
  refuse_type("{} must be {}, not {}", name_, wanted, describe(argument_));
}

ArgumentReader::operator Expr() const {
  if (const auto* array = argument_.get<Expr>()) return *array;
  if (argument_.get<Argument::Tuple>() == nullptr) reject("an array or a number");
  return array_of(arrays());
}

std::optional<Expr> ArgumentReader::optional_array() const {
  return is_none() ? std::nullopt : std::optional(array());
}

std::vector<Expr> ArgumentReader::arrays() const {
  const auto* items = argument_.get<Argument::Tuple>();
  if (items == nullptr) reject("a list of arrays");
  std::vector<Expr> all;
  all.reserve(items->size());
  for (const Argument& item : *items) all.push_back(ArgumentReader(item, name_));
  return all;
}

const Expr& ArgumentReader::scalar(std::string_view wanted) const {
  const auto* array = argument_.get<Expr>();
  if (array == nullptr || array->ndim() > 0 || is_complex(array->dtype())) reject(wanted);
  return *array;
}

std::int64_t ArgumentReader::integer() const {
  const Expr& number = scalar("a whole number");
  if (is_float(number.dtype())) reject("a whole number");
  return to_type(number, DType::int64).item<std::int64_t>();
}

std::size_t ArgumentReader::count() const {
  const std::int64_t number = integer();
  if (number < 0) refuse("{} must be 0 or more, not {}", name_, number);
  return static_cast<std::size_t>(number);
}

double ArgumentReader::real() const {
  return scalar("a number").item();
}

bool ArgumentReader::flag() const {
  if (is_float(scalar("True or False").dtype())) reject("True or False");
  return integer() != 0;
}

std::vector<std::int64_t> ArgumentReader::integers() const {
  const auto* items = argument_.get<Argument::Tuple>();
  if (items == nullptr) return {integer()};
  std::vector<std::int64_t> numbers;
  numbers.reserve(items->size());
  for (const Argument& item : *items) numbers.push_back(ArgumentReader(item, name_).integer());
  return numbers;
}

Shape ArgumentReader::shape() const {
  Shape extents;
  for (const std::int64_t extent : integers())
    extents.push_back(ArgumentReader(Expr(extent), name_).count());
  return extents;
}

std::optional<std::pair<double, double>> ArgumentReader::range() const {
  if (is_none()) return std::nullopt;
  const auto* ends = argument_.get<Argument::Tuple>();
  if (ends == nullptr || ends->size() != 2) reject("two numbers");
  return std::pair{ArgumentReader(ends->front(), name_).real(),
                   ArgumentReader(ends->back(), name_).real()};
}

DType ArgumentReader::dtype() const {
  const auto* name = argument_.get<std::string>();
  if (const auto named = name != nullptr ? dtype_named(*name) : std::nullopt) return *named;
  reject("one of " + dtype_names(", "));
}

std::size_t ArgumentReader::place_among(std::initializer_list<std::string_view> names) const {
  const auto* text = argument_.get<std::string>();
  const auto* found = text != nullptr ? std::ranges::find(names, *text) : names.end();
  if (found == names.end())
    refuse("{} must be one of {}, not {}", name_, fmt::join(names.begin(), names.end(), ", "),
           describe(argument_));
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<Index> ArgumentReader::indices() const {
  const auto* items = argument_.get<Argument::Tuple>();
  if (items == nullptr) reject("a tuple");
  std::vector<Index> all;
  for (const Argument& item : *items) {
    if (const auto* slice = item.get<Slice>()) {
      all.emplace_back(*slice);
    } else if (item.get<Ellipsis>() != nullptr) {
      all.emplace_back(Ellipsis());
    } else if (item.get<Argument::None>() != nullptr) {
      all.emplace_back(NewAxis());
    } else {
      all.emplace_back(ArgumentReader(item, name_).array());
    }
  }
  return all;
}

}  // namespace inspan::lazy
