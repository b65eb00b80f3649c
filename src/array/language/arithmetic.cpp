// The operators, and what else keeps integers whole.

#include <bit>
#include <cmath>

#include "array/language/complex_maths.h"

namespace inspan {

using namespace lazy;

namespace {

Expr in_type(Op op, DType dtype, const Expr& x, const Expr& y) {
  if (is_complex(dtype)) return complex_function(op, Parts(x, dtype), Parts(y, dtype));
  return elementwise(op, dtype, {to_type(x, dtype), to_type(y, dtype)});
}

/// On booleans it is `logical`.
Expr arithmetic(Op op, Op logical, const Expr& x, const Expr& y) {
  const DType dtype = common_type(x, y);
  return in_type(dtype == DType::boolean ? logical : op, dtype, x, y);
}

/// NumPy has int8 for these, in which a few would soon overflow.
DType numeric(DType dtype) {
  return dtype == DType::boolean ? DType::int32 : dtype;
}

void require_number(DType dtype, std::string_view what) {
  if (dtype == DType::boolean) refuse_type("{} takes no booleans; use ~ or ^, or cast them", what);
}

DType integer_type(std::string_view what, const Expr& x, const Expr& y) {
  const DType dtype = common_type(x, y);
  if (has_fractions(dtype)) {
    refuse_type("{} takes integers or booleans, not {} and {}", what, name_of(x.dtype()),
                name_of(y.dtype()));
  }
  return dtype;
}

/// No type holds both, and a float64 would round them.
Expr compare_signs_apart(Op op, const Expr& x, const Expr& y) {
  const Expr bits =
      elementwise(op, DType::boolean, {x.astype(DType::uint64), y.astype(DType::uint64)});
  const bool is_left = is_signed(x.dtype());
  const Expr is_negative = (is_left ? x : y).astype(DType::int64) < 0;
  const bool when_negative = op == Op::not_equal || (op != Op::equal && is_left);
  return when_negative ? bits | is_negative : bits & ~is_negative;
}

/// Complex numbers are in the order of their real parts, and then of the imaginary ones.
Expr compare(Op op, const Expr& x, const Expr& y) {
  DType dtype = common_type(x, y);
  if (is_complex(dtype)) {
    const Parts left(x, dtype);
    const Parts right(y, dtype);
    const Expr second = compare(op, left.im, right.im);
    if (op == Op::equal) return (left.re == right.re) & second;
    if (op == Op::not_equal) return (left.re != right.re) | second;
    return ((left.re < right.re) & ~isnan(left.im) & ~isnan(right.im)) |
           ((left.re == right.re) & second);
  }
  const bool are_whole = is_integer(x.dtype()) && is_integer(y.dtype());
  if (!fits(x, dtype) || !fits(y, dtype) || (are_whole && is_float(dtype))) {
    const bool has_uint64 = x.dtype() == DType::uint64 || y.dtype() == DType::uint64;
    if (has_uint64 && (is_signed(x.dtype()) || is_signed(y.dtype())))
      return compare_signs_apart(op, x, y);
    dtype = has_uint64 ? DType::uint64 : DType::int64;
  }
  return elementwise(op, DType::boolean, {x.astype(dtype), y.astype(dtype)});
}

/// For a function of several steps, which float16 would round after each.
Expr in_float32(Expr (*function)(const Expr&, const Expr&), const Expr& x, const Expr& y) {
  const auto wide = [](const Expr& a) { return a.astype(DType::float16).astype(DType::float32); };
  return function(wide(x), wide(y)).astype(DType::float16);
}

Expr rounded(Op op, const Expr& x) {
  return has_fractions(x.dtype()) ? elementwise(op, x.dtype(), {x}) : x.astype(x.dtype());
}

/// x // y for integers, if y is a positive constant.
std::optional<Expr> floor_by_constant(const Expr& x, const Expr& y) {
  const DType dtype = numeric(common_type(x, y));
  const double divisor = y.ndim() == 0 && is_integer(dtype) ? constant_in(y).value_or(0) : 0;
  if (divisor < 1 || divisor > 0x1p52) return std::nullopt;
  const Expr dividend = to_type(x, dtype);
  const auto whole = to_type(y, dtype).item<std::uint64_t>();
  if (std::has_single_bit(whole)) return dividend >> std::countr_zero(whole);
  if (!is_signed(dtype)) return in_type(Op::quotient, dtype, dividend, y);
  // ~x is -x - 1, so a negative number's quotient is rounded down as ~(~x / y).
  const Expr sign = dividend >> (8 * size_of(dtype) - 1);
  return in_type(Op::quotient, dtype, dividend ^ sign, y) ^ sign;
}

/// Python's // and %, from the division that rounds towards zero.
struct Division {
  Division(const Expr& dividend, const Expr& divisor)
      : x(to_type(dividend, numeric(common_type(dividend, divisor)))),
        y(to_type(divisor, x.dtype())),
        rest(fmod(x, y)),
        overshoots((rest != 0) & ((y < 0) != (rest < 0))) {}

  Expr x;
  Expr y;
  Expr rest;
  Expr overshoots;
};

}  // namespace

Expr add(const Expr& x, const Expr& y) {
  return arithmetic(Op::add, Op::bit_or, x, y);
}

Expr subtract(const Expr& x, const Expr& y) {
  const DType dtype = common_type(x, y);
  require_number(dtype, "subtraction");
  return in_type(Op::subtract, dtype, x, y);
}

Expr multiply(const Expr& x, const Expr& y) {
  return arithmetic(Op::multiply, Op::bit_and, x, y);
}

Expr divide(const Expr& x, const Expr& y) {
  const DType dtype = common_type(x, y);
  return in_type(Op::divide, has_fractions(dtype) ? dtype : DType::float64, x, y);
}

Expr fmod(const Expr& x, const Expr& y) {
  const DType dtype = numeric(common_type(x, y));
  if (has_fractions(dtype)) return in_type(Op::fmod, dtype, x, y);
  const Expr divisor = to_type(y, dtype);
  return where(divisor == 0, 0, to_type(x, dtype) - in_type(Op::quotient, dtype, x, y) * divisor);
}

Expr remainder(const Expr& x, const Expr& y) {
  if (common_type(x, y) == DType::float16) return in_float32(remainder, x, y);
  if (const auto whole = floor_by_constant(x, y)) return x - *whole * y;
  const Division division(x, y);
  Expr rest = where(division.overshoots, division.rest + division.y, division.rest);
  if (!is_float(rest.dtype())) return rest;
  return where(division.rest == 0, copysign(0, division.y), rest);
}

Expr floor_divide(const Expr& x, const Expr& y) {
  if (common_type(x, y) == DType::float16) return in_float32(floor_divide, x, y);
  if (const auto whole = floor_by_constant(x, y)) return *whole;
  const Division division(x, y);
  const DType dtype = division.x.dtype();
  const Expr back = division.overshoots.astype(dtype);
  if (!is_float(dtype)) return in_type(Op::quotient, dtype, x, y) - back;
  // This quotient is within rounding of a whole number, which x / y need not be.
  const Expr nearly = (division.x - division.rest) / division.y - back;
  const Expr whole = floor(nearly);
  const Expr plain = division.x / division.y;
  const Expr snapped = where(nearly - whole > 0.5, whole + 1, whole);
  return where(division.y == 0, plain, where(nearly == 0, copysign(0, plain), snapped));
}

Expr power(const Expr& x, const Expr& y) {
  const DType dtype = numeric(common_type(x, y));
  if (dtype == DType::float16) return in_float32(power, x, y);
  Expr base = to_type(x, dtype);
  const std::optional<double> exponent = constant_in(y);
  if (exponent && y.ndim() == 0) {
    if (*exponent == 1) return base;
    if (*exponent == 2) return base * base;
    if (*exponent == 3) return base * base * base;
    if (*exponent == 4) return square(base * base);
    if (*exponent == 0.5) return sqrt(base);
    if (*exponent == -1 && has_fractions(dtype)) return 1 / base;
  }
  Expr result = in_type(has_fractions(dtype) ? Op::pow : Op::int_power, dtype, x, y);
  const bool may_be_negative =
      is_integer(dtype) && kind_of(y.dtype()) == NumberKind::signed_integer && result.size() > 0;
  if (may_be_negative && (exponent ? *exponent : min(y).item()) < 0) {
    refuse("integers cannot be raised to negative integer powers; cast one to a float");
  }
  return result;
}

Expr minimum(const Expr& x, const Expr& y) {
  return arithmetic(Op::minimum, Op::bit_and, x, y);
}

Expr maximum(const Expr& x, const Expr& y) {
  return arithmetic(Op::maximum, Op::bit_or, x, y);
}

Expr fmin(const Expr& x, const Expr& y) {
  return where(isnan(y) | (x < y), x, y);
}

Expr fmax(const Expr& x, const Expr& y) {
  return where(isnan(y) | (x > y), x, y);
}

Expr clip(const Expr& x, const Expr& low, const Expr& high) {
  // A bound beyond an integer type's range holds nothing back.
  const DType dtype = common_type(std::array{x, low, high});
  Expr result = to_type(x, dtype);
  if (fits(low, dtype) || constant_in(low) > 0) result = maximum(result, to_type(low, dtype));
  if (fits(high, dtype) || constant_in(high) < 0) result = minimum(result, to_type(high, dtype));
  return result;
}

Expr where(const Expr& condition, const Expr& x, const Expr& y) {
  const DType dtype = common_type(x, y);
  if (is_complex(dtype)) return choose(condition, Parts(x, dtype), Parts(y, dtype)).joined();
  return elementwise(Op::where, dtype,
                     {condition.astype(DType::boolean), to_type(x, dtype), to_type(y, dtype)});
}

Expr negative(const Expr& x) {
  require_number(x.dtype(), "negation");
  if (is_complex(x.dtype())) return by_parts(x, negative);
  return elementwise(Op::negative, x.dtype(), {x});
}

Expr positive(const Expr& x) {
  return x.astype(x.dtype());
}

Expr abs(const Expr& x) {
  if (is_complex(x.dtype())) return hypot(real(x), imag(x));
  return is_signed(x.dtype()) ? elementwise(Op::absolute, x.dtype(), {x}) : positive(x);
}

Expr sign(const Expr& x) {
  require_number(x.dtype(), "sign");
  if (is_complex(x.dtype())) return complex_sign(Parts(x));
  const Expr signs = (x > 0).astype(x.dtype()) - (x < 0).astype(x.dtype());
  return is_float(x.dtype()) ? where(isnan(x), x, signs) : signs;
}

Expr square(const Expr& x) {
  const Expr number = x.astype(numeric(x.dtype()));
  return number * number;
}

Expr reciprocal(const Expr& x) {
  return in_type(has_fractions(x.dtype()) ? Op::divide : Op::quotient, numeric(x.dtype()), 1, x);
}

Expr floor(const Expr& x) {
  return rounded(Op::floor, x);
}

Expr ceil(const Expr& x) {
  return rounded(Op::ceil, x);
}

Expr trunc(const Expr& x) {
  return rounded(Op::trunc, x);
}

Expr rint(const Expr& x) {
  if (is_complex(x.dtype())) return by_parts(x, rint);
  return rounded(Op::rint, x.astype(float_type(x.dtype())));
}

Expr round(const Expr& x, std::int64_t decimals) {
  if (is_complex(x.dtype()))
    return by_parts(x, [&](const Expr& part) { return round(part, decimals); });
  if (!is_float(x.dtype())) {
    return decimals >= 0 ? positive(x)
                         : round(x.astype(DType::float64), decimals).astype(x.dtype());
  }
  if (decimals == 0) return rint(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? rint(x * scale) / scale : rint(x / scale) * scale;
}

Expr equal(const Expr& x, const Expr& y) {
  return compare(Op::equal, x, y);
}

Expr not_equal(const Expr& x, const Expr& y) {
  return compare(Op::not_equal, x, y);
}

Expr less(const Expr& x, const Expr& y) {
  return compare(Op::less, x, y);
}

Expr less_equal(const Expr& x, const Expr& y) {
  return compare(Op::less_equal, x, y);
}

Expr greater(const Expr& x, const Expr& y) {
  return less(y, x);
}

Expr greater_equal(const Expr& x, const Expr& y) {
  return less_equal(y, x);
}

Expr bitwise_and(const Expr& x, const Expr& y) {
  return in_type(Op::bit_and, integer_type("&", x, y), x, y);
}

Expr bitwise_or(const Expr& x, const Expr& y) {
  return in_type(Op::bit_or, integer_type("|", x, y), x, y);
}

Expr bitwise_xor(const Expr& x, const Expr& y) {
  return in_type(Op::bit_xor, integer_type("^ is exclusive or, not a power, and", x, y), x, y);
}

Expr invert(const Expr& x) {
  if (has_fractions(x.dtype()))
    refuse_type("~ takes integers or booleans, not {}", name_of(x.dtype()));
  return x ^ Expr(-1).astype(x.dtype());
}

Expr left_shift(const Expr& x, const Expr& y) {
  return in_type(Op::shift_left, numeric(integer_type("<<", x, y)), x, y);
}

Expr right_shift(const Expr& x, const Expr& y) {
  return in_type(Op::shift_right, numeric(integer_type(">>", x, y)), x, y);
}

Expr logical_not(const Expr& x) {
  return invert(x.astype(DType::boolean));
}

Expr logical_and(const Expr& x, const Expr& y) {
  return in_type(Op::bit_and, DType::boolean, x, y);
}

Expr logical_or(const Expr& x, const Expr& y) {
  return in_type(Op::bit_or, DType::boolean, x, y);
}

Expr logical_xor(const Expr& x, const Expr& y) {
  return in_type(Op::bit_xor, DType::boolean, x, y);
}

}  // namespace inspan
