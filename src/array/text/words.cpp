#include "array/text/words.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>

#include "array/language/build.h"
#include "array/text/function_registry.h"
#include "array/text/whole_numbers.h"
#include "core/text.h"

namespace inspan::lazy {

std::optional<Expr> number_from(std::string_view spelling) {
  std::string digits(spelling);
  std::erase(digits, '_');
  if (const auto whole = parse_number<std::int64_t>(digits)) return Expr(*whole);
  if (const auto large = parse_number<std::uint64_t>(digits)) return Expr(*large);
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    std::uint64_t bits = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data() + 2, last, bits, 16);
    return error == std::errc() && end == last ? std::optional(Expr(bits)) : std::nullopt;
  }
  if (const auto real = parse_number<double>(digits)) return Expr(*real);
  if (!digits.ends_with('j')) return std::nullopt;
  digits.pop_back();
  if (const auto part = parse_number<double>(digits)) return Expr(std::complex(0.0, *part));
  return std::nullopt;
}

std::optional<Argument> constant_named(std::string_view name) {
  if (name == "None" || name == "newaxis") return Argument();
  if (name == "True" || name == "False") return Expr(name == "True");
  if (name == "pi") return Expr(std::numbers::pi);
  if (name == "e") return Expr(std::numbers::e);
  if (name == "inf") return Expr(std::numeric_limits<double>::infinity());
  if (name == "nan") return Expr(std::numeric_limits<double>::quiet_NaN());
  if (name == "int" || name == "float") return std::string(name) + "64";
  if (name == "complex") return std::string("complex128");
  if (dtype_named(name)) return std::string(name);
  return std::nullopt;
}

std::optional<Argument> attribute_of(const Expr& array, std::string_view name) {
  if (name == "T") return transpose(array);
  if (name == "real") return real(array);
  if (name == "imag") return imag(array);
  if (name == "size") return Expr(array.size());
  if (name == "ndim") return Expr(array.ndim());
  if (name == "dtype") return std::string(name_of(array.dtype()));
  if (name != "shape") return std::nullopt;
  Argument::Tuple extents;
  for (const std::size_t extent : array.shape()) extents.emplace_back(Expr(extent));
  return extents;
}

Argument apply_operator(std::string_view function, std::vector<Argument> operands) {
  const auto is_plain = [](const Argument& operand) {
    return operand.get<Expr>() != nullptr && operand.get<Expr>()->node()->is_weak;
  };
  const Function& called = *find_function(function);
  if (!std::ranges::all_of(operands, is_plain)) return called.call(std::move(operands));
  if (auto whole = apply_to_whole_numbers(function, operands)) return std::move(*whole);

  const auto is_whole = [](const Argument& operand) {
    return is_integer(operand.get<Expr>()->dtype());
  };
  if (function == "left_shift" && std::ranges::all_of(operands, is_whole)) {
    if (operands[1].get<Expr>()->item() < 0) refuse("a shift cannot be negative");
    constexpr double kBeyondFloat64 = 2048;
    const double bits = std::min(operands[1].get<Expr>()->item(), kBeyondFloat64);
    const double scaled = std::ldexp(operands[0].get<Expr>()->item(), static_cast<int>(bits));
    return scaled == 0 ? Expr(0) : Expr(scaled);
  }
  // Python's integers neither overflow nor refuse a negative power; here they become floats.
  const bool are_real = std::ranges::none_of(
      operands, [](const Argument& operand) { return is_complex(operand.get<Expr>()->dtype()); });
  if (are_real && (function == "power" || function == "multiply" || function == "add" ||
                   function == "subtract")) {
    const double x = ArgumentReader(operands[0], "x").real();
    const double y = ArgumentReader(operands[1], "y").real();
    const double rough = std::get<Expr>(called.call({Expr(x), Expr(y)}).held).item();
    if (std::abs(rough) >= 0x1p63 || (function == "power" && y < 0)) return Expr(rough);
  }
  const Expr result = std::get<Expr>(called.call(std::move(operands)).held);
  if (result.dtype() == DType::boolean) return Expr(result.item<bool>());
  if (is_complex(result.dtype())) return Expr(result.item<std::complex<double>>());
  if (result.dtype() == DType::uint64) return Expr(result.item<std::uint64_t>());
  return is_float(result.dtype()) ? Expr(result.item()) : Expr(result.item<std::int64_t>());
}

}  // namespace inspan::lazy
