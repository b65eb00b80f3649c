#include "array/fused/dialect.h"

#include <fmt/format.h>

#include <array>

namespace inspan::lazy {
namespace {

// Dividing by zero would end the process on PoCL.
constexpr std::string_view kQuotient = R"(FUNCTION i64 quotient(i64 x, i64 y) {
  const i64 divisor = y == 0 || y == -1 ? 1 : y;
  return y == 0 ? 0 : (y == -1 ? (i64)(0 - (u64)x) : x / divisor);
}
)";

constexpr std::string_view kIntPower = R"(FUNCTION i64 int_power(i64 x, u64 exponent) {
  u64 result = 1;
  for (u64 base = (u64)x; exponent > 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return (i64)result;
}
)";

constexpr std::string_view kRandomBits =
#include "array/fused/threefry.cl.inc"
    ;

constexpr std::string_view kFloat16 =
#include "array/fused/float16.cl.inc"
    ;

constexpr std::string_view kHalfOfDouble = R"(FUNCTION u16 half_of_double(double value) {
  const float near = (float)value;
  const i32 towards_zero = BITS_OF_F32(near) - (fabs((double)near) > fabs(value) ? 1 : 0);
  return half_of_float(F32_OF_BITS(towards_zero | (near != value ? 1 : 0)));
}
)";

constexpr std::string_view kComplex = R"(typedef struct {{ {1} real, imag; }} {0};
FUNCTION {0} {0}_of({1} real, {1} imag) {{
  {0} z;
  z.real = real;
  z.imag = imag;
  return z;
}}
)";

/// As convert() has it.
std::string c_cast(DType to, DType from, std::string_view x) {
  if (to == DType::boolean) return fmt::format("{} != 0", x);
  if (from == DType::float16) return fmt::format("float_of_half({})", x);
  if (to == DType::float16) return fmt::format("half_of_{}({})", c_type(from), x);
  if (!is_float(from) || is_float(to)) return fmt::format("({}){}", c_type(to), x);
  if (to == DType::uint64) {
    const std::string low = fmt::format("({0} >= 0x1p63f ? {0} - 0x1p63f : {0})", x);
    return fmt::format("(u64){} ^ (u64)({} >= 0x1p63f) << 63", c_cast(DType::int64, from, low), x);
  }
  const bool is_wide = to == DType::int64;
  const std::string_view limit = is_wide ? "0x1p63f" : "0x1p31f";
  return fmt::format("({0})({1})({2} > -{3} && {2} < {3} ? {2} : -{3})", c_type(to),
                     is_wide ? "i64" : "i32", x, limit);
}

/// {0} to {2} are the operands, {3} their type, {4} its unsigned twin and {5} its bits.
std::string_view pattern_for(Op op, DType type) {
  const bool is_real = is_float(type);
  switch (op) {
    case Op::negative:
      return is_real ? "-{0}" : "({3})(0 - ({4}){0})";
    case Op::absolute:
      return is_real ? "fabs({0})" : "({3})({0} < 0 ? 0 - ({4}){0} : ({4}){0})";
    case Op::add:
      return is_real ? "{0} + {1}" : "({3})(({4}){0} + ({4}){1})";
    case Op::subtract:
      return is_real ? "{0} - {1}" : "({3})(({4}){0} - ({4}){1})";
    case Op::multiply:
      return is_real ? "{0} * {1}" : "({3})(({4}){0} * ({4}){1})";
    case Op::divide:
      return "{0} / {1}";
    case Op::minimum:
      return is_real ? "{0} < {1} || {0} != {0} ? {0} : {1}" : "{0} < {1} ? {0} : {1}";
    case Op::maximum:
      return is_real ? "{0} > {1} || {0} != {0} ? {0} : {1}" : "{0} > {1} ? {0} : {1}";
    case Op::bit_and:
      return "{0} & {1}";
    case Op::bit_or:
      return "{0} | {1}";
    case Op::bit_xor:
      return "{0} ^ {1}";
    case Op::shift_left:
      return "({3})(({4}){1} < {5} ? ({4}){0} << {1} : 0)";
    case Op::shift_right:
      return is_unsigned(type) ? "({3})({1} < {5} ? {0} >> {1} : 0)"
                               : "{0} >> (({4}){1} < {5} ? {1} : {5} - 1)";
    case Op::equal:
      return "{0} == {1}";
    case Op::not_equal:
      return "{0} != {1}";
    case Op::less:
      return "{0} < {1}";
    case Op::less_equal:
      return "{0} <= {1}";
    case Op::where:
      return "{0} ? {1} : {2}";
    case Op::quotient:
      return type == DType::uint64 ? "{1} == 0 ? 0 : {0} / ({1} == 0 ? 1 : {1})"
                                   : "({3})quotient({0}, {1})";
    case Op::real:
      return "{0}.real";
    case Op::imag:
      return "{0}.imag";
    case Op::int_power:
      return "({3})int_power({0}, {1} > 0 ? {1} : 0)";
    default:
      return {};
  }
}

}  // namespace

std::string_view c_type(DType type) {
  return element_type(type).kernel_name;
}

std::string c_expression(Op op, DType type, DType operand_type, std::string_view x,
                         std::string_view y, std::string_view z) {
  if (op == Op::cast) return c_cast(type, operand_type, x);
  if (op == Op::complex) return fmt::format("{}_of({}, {})", c_type(type), x, y);
  if (const std::string_view pattern = pattern_for(op, operand_type); !pattern.empty()) {
    return fmt::format(fmt::runtime(pattern), x, y, z, c_type(operand_type),
                       size_of(operand_type) == 8 ? "u64" : "u32", 8 * size_of(operand_type));
  }
  return fmt::format("{}({}{}{}{}{})", name_of(op), x, y.empty() ? "" : ", ", y,
                     z.empty() ? "" : ", ", z);
}

std::vector<std::string> c_helpers(Op op, DType type, DType operand_type) {
  if (is_complex(type)) return {fmt::format(kComplex, c_type(type), c_type(real_type(type)))};
  if (op == Op::quotient) return {std::string(kQuotient)};
  if (op == Op::int_power) return {std::string(kIntPower)};
  if (op == Op::random_bits) return {std::string(kRandomBits)};
  if (op != Op::cast || (type != DType::float16 && operand_type != DType::float16)) return {};
  if (operand_type != DType::float64) return {std::string(kFloat16)};
  return {std::string(kFloat16), std::string(kHalfOfDouble)};
}

std::string c_fold(Fold fold, DType total) {
  constexpr std::array kOps = {Op::add, Op::multiply, Op::minimum, Op::maximum};
  const std::string result =
      fold == Fold::last
          ? "y"
          : c_expression(kOps.at(static_cast<std::size_t>(fold)), total, total, "x", "y");
  return fmt::format("typedef {} Total;\nFUNCTION Total fold(Total x, Total y) {{ return {}; }}\n",
                     c_type(total), result);
}

}  // namespace inspan::lazy
