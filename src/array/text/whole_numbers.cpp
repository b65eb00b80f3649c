#include "array/text/whole_numbers.h"

#include "array/language/build.h"

namespace inspan::lazy {
namespace {

using Whole = Argument::Whole;
constexpr int kWholeBits = 127;

std::optional<Whole> whole_in(const Argument& argument) {
  const Expr* number = argument.get<Expr>();
  if (argument.exact || number == nullptr || !number->node()->is_weak) return argument.exact;
  if (number->dtype() == DType::uint64) return number->item<std::uint64_t>();
  if (number->dtype() == DType::int64) return number->item<std::int64_t>();
  return std::nullopt;
}

std::optional<Whole> whole_power(Whole base, Whole exponent) {
  if (exponent < 0) return std::nullopt;
  Whole result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return result;
}

std::optional<Whole> whole_result(std::string_view function, Whole x, Whole y) {
  Whole result = 0;
  const auto unless = [&](bool overflows) {
    return overflows ? std::nullopt : std::optional(result);
  };
  if (function == "add") return unless(__builtin_add_overflow(x, y, &result));
  if (function == "subtract") return unless(__builtin_sub_overflow(x, y, &result));
  if (function == "multiply") return unless(__builtin_mul_overflow(x, y, &result));
  if (function == "negative") return unless(__builtin_sub_overflow(0, x, &result));
  if (function == "power") return whole_power(x, y);
  if (function == "positive") return x;
  if (function == "invert") return ~x;
  if (function == "bitwise_and") return x & y;
  if (function == "bitwise_or") return x | y;
  if (function == "bitwise_xor") return x ^ y;
  if (y >= 0 && y < kWholeBits) {
    if (function == "right_shift") return x >> y;
    if (function == "left_shift") return unless(__builtin_mul_overflow(x, Whole{1} << y, &result));
  }
  if (y == 0 || (function != "floor_divide" && function != "remainder")) return std::nullopt;
  if (y == -1) return function == "remainder" ? 0 : whole_result("negative", x, x);
  const bool overshoots = x % y != 0 && (x < 0) != (y < 0);
  return function == "remainder" ? x % y + (overshoots ? y : 0) : x / y - (overshoots ? 1 : 0);
}

}  // namespace

std::optional<Argument> apply_to_whole_numbers(std::string_view function,
                                               std::span<const Argument> operands) {
  const std::optional<Whole> x = whole_in(operands.front());
  const std::optional<Whole> y = whole_in(operands.back());
  const std::optional<Whole> result = x && y ? whole_result(function, *x, *y) : std::nullopt;
  if (!result) return std::nullopt;
  if (*result >= 0 && *result <= UINT64_MAX) return Expr(static_cast<std::uint64_t>(*result));
  if (*result < 0 && *result >= INT64_MIN) return Expr(static_cast<std::int64_t>(*result));
  Argument vast = Expr(static_cast<double>(*result));
  vast.exact = result;
  return vast;
}

}  // namespace inspan::lazy
