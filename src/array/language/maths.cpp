// The functions of floats.

#include <limits>
#include <numbers>

#include "array/language/complex_maths.h"

namespace inspan {

using namespace lazy;

namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr fractional(const Expr& x) {
  return x.astype(float_type(x.dtype()));
}

Expr of_one(Op op, const Expr& x) {
  if (is_complex(x.dtype())) return complex_function(op, Parts(x));
  return elementwise(op, float_type(x.dtype()), {fractional(x)});
}

Expr of_two(Op op, const Expr& x, const Expr& y) {
  const DType dtype = float_type(common_type(x, y));
  return elementwise(op, dtype, {x.astype(dtype), y.astype(dtype)});
}

/// From -1 to 1, with no rounding.
Expr half_turns(const Expr& x) {
  return fractional(x) - 2 * rint(fractional(x) * 0.5);
}

}  // namespace

#define INSPAN_DEFINE(name, op) \
  Expr name(const Expr& x) {    \
    return of_one(Op::op, x);   \
  }
// clang-format off
INSPAN_DEFINE(sqrt, sqrt) INSPAN_DEFINE(cbrt, cbrt)
INSPAN_DEFINE(exp, exp) INSPAN_DEFINE(exp2, exp2) INSPAN_DEFINE(exp10, exp10)
INSPAN_DEFINE(expm1, expm1) INSPAN_DEFINE(log, log) INSPAN_DEFINE(log2, log2)
INSPAN_DEFINE(log10, log10) INSPAN_DEFINE(log1p, log1p) INSPAN_DEFINE(logb, logb)
INSPAN_DEFINE(sin, sin) INSPAN_DEFINE(cos, cos) INSPAN_DEFINE(tan, tan)
INSPAN_DEFINE(arcsin, asin) INSPAN_DEFINE(arccos, acos) INSPAN_DEFINE(arctan, atan)
INSPAN_DEFINE(sinh, sinh) INSPAN_DEFINE(cosh, cosh) INSPAN_DEFINE(tanh, tanh)
INSPAN_DEFINE(arcsinh, asinh) INSPAN_DEFINE(arccosh, acosh) INSPAN_DEFINE(arctanh, atanh)
INSPAN_DEFINE(erf, erf) INSPAN_DEFINE(erfc, erfc)
INSPAN_DEFINE(tgamma, tgamma) INSPAN_DEFINE(lgamma, lgamma)
#undef INSPAN_DEFINE

Expr arctan2(const Expr& x, const Expr& y) {
  // clang-format on
  return of_two(Op::atan2, x, y);
}

Expr hypot(const Expr& x, const Expr& y) {
  return of_two(Op::hypot, x, y);
}

Expr copysign(const Expr& x, const Expr& y) {
  return of_two(Op::copysign, x, y);
}

Expr nextafter(const Expr& x, const Expr& y) {
  if (common_type(x, y) != DType::float16) return of_two(Op::nextafter, x, y);
  const Expr from = x.astype(DType::float16).astype(DType::float32);
  const Expr to = y.astype(DType::float16).astype(DType::float32);
  const Expr start = clip(from, -0x1p16, 0x1p16);  // Where the infinities would lie.
  const Expr exponent = maximum(logb(nextafter(start, to)), -14).astype(DType::int32) - 10;
  const Expr next = start + ldexp(copysign(1, to - start), exponent);
  return where((from == to) | isnan(to), to, where(next == 0, copysign(0, from), next))
      .astype(DType::float16);
}

Expr ldexp(const Expr& x, const Expr& y) {
  if (has_fractions(y.dtype()))
    refuse_type("the exponent of ldexp must be an integer, not {}", name_of(y.dtype()));
  constexpr int kBeyondAnyFloat = 1 << 20;
  const Expr exponent =
      clip(y.astype(promote(y.dtype(), DType::int32)), -kBeyondAnyFloat, kBeyondAnyFloat)
          .astype(DType::int32);
  return elementwise(Op::ldexp, float_type(x.dtype()), {fractional(x), exponent});
}

Expr fma(const Expr& x, const Expr& y, const Expr& z) {
  const DType dtype = float_type(common_type(std::array{x, y, z}));
  return elementwise(Op::fma, dtype, {x.astype(dtype), y.astype(dtype), z.astype(dtype)});
}

Expr logaddexp(const Expr& x, const Expr& y) {
  const DType dtype = float_type(common_type(x, y));
  if (is_complex(dtype)) refuse_type("logaddexp takes real numbers, not {}", name_of(dtype));
  const Expr one = x.astype(dtype).astype(basic_type(dtype));
  const Expr other = y.astype(dtype).astype(basic_type(dtype));
  const Expr gap = where(one == other, 0, abs(one - other));  // Equal infinities have none.
  return (maximum(one, other) + log1p(exp(-gap))).astype(dtype);
}

Expr rsqrt(const Expr& x) {
  return 1 / sqrt(x);
}

Expr rootn(const Expr& x, const Expr& y) {
  if (has_fractions(y.dtype()))
    refuse_type("the degree of rootn must be an integer, not {}", name_of(y.dtype()));
  // In float32, rounding 1 / y would cost tens of units in the last place.
  const Expr wide = x.astype(DType::float64);
  const Expr size = power(abs(wide), 1 / y);
  const Expr is_odd = (y.astype(DType::int64) & 1) == 1;
  const Expr root = where(is_odd, copysign(size, wide), size);
  return where((y == 0) | (~is_odd & (wide < 0)), std::numeric_limits<double>::quiet_NaN(), root)
      .astype(float_type(x.dtype()));
}

Expr sinpi(const Expr& x) {
  const Expr turns = half_turns(x);
  return copysign(sin(kPi * minimum(abs(turns), 1 - abs(turns))), turns);
}

Expr cospi(const Expr& x) {
  return sin(kPi * (0.5 - abs(half_turns(x))));
}

Expr tanpi(const Expr& x) {
  return sinpi(x) / cospi(x);
}

Expr asinpi(const Expr& x) {
  return arcsin(x) / kPi;
}

Expr acospi(const Expr& x) {
  return arccos(x) / kPi;
}

Expr atanpi(const Expr& x) {
  return arctan(x) / kPi;
}

Expr atan2pi(const Expr& x, const Expr& y) {
  return arctan2(x, y) / kPi;
}

Expr degrees(const Expr& x) {
  return fractional(x) * (180 / kPi);
}

Expr radians(const Expr& x) {
  return fractional(x) * (kPi / 180);
}

Expr fract(const Expr& x) {
  const Expr value = fractional(x);
  const std::size_t bytes = size_of(value.dtype());
  const double below_one = 1 - (bytes == 2 ? 0x1p-11 : (bytes == 4 ? 0x1p-24 : 0x1p-53));
  return where(isinf(value), copysign(0, value), minimum(value - floor(value), below_one));
}

std::pair<Expr, Expr> modf(const Expr& x) {
  const Expr value = fractional(x);
  const Expr whole = trunc(value);
  return {copysign(where(isinf(value), 0, value - whole), value), whole};
}

std::pair<Expr, Expr> frexp(const Expr& x) {
  const Expr exponent = where(isfinite(x) & (x != 0), logb(x) + 1, 0).astype(DType::int32);
  return {ldexp(x, -exponent), exponent};
}

Expr fdim(const Expr& x, const Expr& y) {
  const DType dtype = float_type(common_type(x, y));
  return where(x <= y, 0, x.astype(dtype) - y.astype(dtype));
}

Expr minmag(const Expr& x, const Expr& y) {
  return where(abs(x) < abs(y), x, where(abs(y) < abs(x), y, fmin(x, y)));
}

Expr maxmag(const Expr& x, const Expr& y) {
  return where(abs(x) > abs(y), x, where(abs(y) > abs(x), y, fmax(x, y)));
}

Expr step(const Expr& x, const Expr& y) {
  return (~(y < x)).astype(float_type(common_type(x, y)));
}

Expr mix(const Expr& x, const Expr& y, const Expr& share) {
  const DType dtype = float_type(common_type(std::array{x, y, share}));
  return x.astype(dtype) + (y.astype(dtype) - x.astype(dtype)) * share.astype(dtype);
}

Expr smoothstep(const Expr& low, const Expr& high, const Expr& x) {
  const DType dtype = float_type(common_type(std::array{low, high, x}));
  const Expr start = low.astype(dtype);
  const Expr along = clip((x.astype(dtype) - start) / (high.astype(dtype) - start), 0, 1);
  return along * along * (3 - 2 * along);
}

Expr isnan(const Expr& x) {
  if (is_complex(x.dtype())) return isnan(real(x)) | isnan(imag(x));
  return is_float(x.dtype()) ? not_equal(x, x) : full(x.shape(), false);
}

Expr isinf(const Expr& x) {
  if (is_complex(x.dtype())) return isinf(real(x)) | isinf(imag(x));
  return is_float(x.dtype()) ? abs(x) == kInfinity : full(x.shape(), false);
}

Expr isfinite(const Expr& x) {
  if (is_complex(x.dtype())) return isfinite(real(x)) & isfinite(imag(x));
  return is_float(x.dtype()) ? abs(x) < kInfinity : full(x.shape(), true);
}

Expr signbit(const Expr& x) {
  return (has_fractions(x.dtype()) ? copysign(1, x) : x) < 0;
}

}  // namespace inspan
