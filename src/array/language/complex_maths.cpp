#include "array/language/complex_maths.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace inspan {
namespace lazy {
namespace {

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

double by_width(const Parts& z, double single, double wide) {
  return z.re.dtype() == DType::float32 ? single : wide;
}

/// fmax, so that an infinity beside a NaN counts.
Expr larger_part(const Parts& z) {
  return fmax(abs(z.re), abs(z.im));
}

/// Beside its square, 1 is lost.
Expr is_vast(const Parts& z) {
  return larger_part(z) > by_width(z, 0x1p13, 0x1p28);
}

Parts swapped(const Parts& z) {
  return {z.im, z.re};
}

Parts scaled(const Parts& z, const Expr& factor) {
  return {z.re * factor, z.im * factor};
}

Parts product(const Parts& z, const Parts& w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

/// Smith's, which does not overflow on the way.
Parts ratio(const Parts& z, const Parts& w) {
  const Expr is_flat = abs(w.re) >= abs(w.im);
  const Parts divisor = choose(is_flat, w, swapped(w));
  const Parts dividend = choose(is_flat, z, swapped(z));
  const Expr is_zero = divisor.re == 0;
  const Expr slope = divisor.im / divisor.re;
  const Expr size = where(is_zero, 0, divisor.re + divisor.im * slope);
  const Expr across = where(is_flat, z.im - z.re * slope, z.im * slope - z.re);
  const Parts turned = choose(is_zero & is_flat, z, {dividend.re + dividend.im * slope, across});
  const Expr is_lost = is_zero & ~is_flat;  // The divisor's real part is NaN.
  return {turned.re / where(is_lost, kNotANumber, size),
          turned.im / where(is_lost, kNotANumber, size)};
}

Parts root(const Parts& z) {
  // By an even power of two, where the size would overflow or be subnormal.
  const double lift = by_width(z, 0x1p25, 0x1p54);
  const Expr larger = larger_part(z);
  const Expr one = ones({}, z.re.dtype());
  const Expr half_scale = where(larger > 0x1p100, 0.5, where(larger < 0x1p-100, lift, one));
  const Parts safe = scaled(z, half_scale * half_scale);
  const Expr along = sqrt((abs(safe.re) + hypot(safe.re, safe.im)) * 0.5) / half_scale;
  const Expr across = where(along == 0, 0, abs(z.im) / (2 * along));
  const Parts sizes = choose(z.re < 0, {across, along}, {along, across});
  return {where(isinf(z.im), kInfinite, sizes.re),
          where(isinf(z.im), z.im, copysign(sizes.im, z.im))};
}

Parts exponential(const Parts& z) {
  // A size that overflows may still have parts that do not.
  const Expr is_large = z.re > by_width(z, 88, 709);
  const Expr size = exp(where(is_large, z.re * 0.5, z.re));
  const Expr rest = where(is_large, size, 1);
  const Parts plain{size * cos(z.im) * rest, where(z.im == 0, z.im, size * sin(z.im) * rest)};
  return choose(isinf(z.re) & ~isfinite(z.im), {size, size * 0}, plain);
}

Parts exponential_less_one(const Parts& z) {
  const Parts whole = exponential(z);
  const Expr near = expm1(z.re) * cos(z.im) - 2 * square(sin(z.im * 0.5)) + 0.0;
  return {where(abs(z.re) < 1, near, whole.re - 1), whole.im};
}

/// log|z|, for any size.
Expr log_size(const Parts& z) {
  const Expr is_large = larger_part(z) > 0x1p100;
  const Parts safe = choose(is_large, scaled(z, 0.5), z);
  const Expr near = log(hypot(safe.re, safe.im));
  return where(is_large, near + ln2, near);
}

Parts logarithm(const Parts& z) {
  const Expr high = maximum(abs(z.re), abs(z.im));
  const Expr low = minimum(abs(z.re), abs(z.im));
  const Expr near_one = log1p((high - 1) * (high + 1) + low * low) * 0.5;
  return {where((high > 0.5) & (high < 2), near_one, log_size(z)), arctan2(z.im, z.re)};
}

Parts logarithm_of_one_more(const Parts& z) {
  const Parts more{z.re + 1, z.im};
  const Expr near_zero = log1p(z.re * (z.re + 2) + z.im * z.im) * 0.5;
  return {where(larger_part(z) < 0.5, near_zero, log_size(more)), arctan2(more.im, more.re)};
}

Parts hyperbolic_sine(const Parts& z) {
  const Expr size = sinh(z.re);
  const Expr keeps_size = ((z.re == 0) | isinf(z.re)) & ~isfinite(z.im);
  return {where(keeps_size, size, size * cos(z.im)),
          where(z.im == 0, z.im, cosh(z.re) * sin(z.im))};
}

Parts hyperbolic_cosine(const Parts& z) {
  const Expr size = cosh(z.re);
  const Expr sine = sin(z.im);
  const Expr zero = copysign(0, z.re) * where(isnan(sine), 1, sine);
  return {where(isinf(z.re) & ~isfinite(z.im), size, size * cos(z.im)),
          where((z.re == 0) | (z.im == 0), zero, sinh(z.re) * sine)};
}

/// After Kahan 1987, "Branch cuts for complex elementary functions", as are the inverses below.
Parts hyperbolic_tangent(const Parts& z) {
  const Expr slope = tan(z.im);
  const Expr secant_squared = 1 + slope * slope;
  const Expr size = sinh(z.re);
  const Expr divisor = 1 + secant_squared * size * size;
  const Parts near{secant_squared * sqrt(1 + size * size) * size / divisor, slope / divisor};
  const Expr faint = 4 * slope / secant_squared * exp(-2 * abs(z.re));
  const Parts far{copysign(1, z.re), where(isinf(z.re), copysign(0, z.im), faint)};
  const Expr is_far = (abs(z.re) > by_width(z, 11, 22)) & (isfinite(z.im) | isinf(z.re));
  const Parts result = choose(is_far, far, near);
  return {where(z.re == 0, z.re, result.re), where(z.im == 0, z.im, result.im)};
}

/// -i f(i z)
Parts turned(Parts (*function)(const Parts&), const Parts& z) {
  const Parts result = function({-z.im, z.re});
  return {result.im, -result.re};
}

/// What the inverse sine and cosine share.
struct InverseTerms {
  explicit InverseTerms(const Parts& z)
      : below(root({1 - z.re, -z.im})),
        above(root({1 + z.re, z.im})),
        is_far(is_vast(z)),
        height(copysign(
            where(is_far, log_size(z) + ln2, arcsinh(below.re * above.im - below.im * above.re)),
            z.im)) {}

  Parts below;
  Parts above;
  Expr is_far;
  Expr height;
};

Parts inverse_sine(const Parts& z) {
  const auto [below, above, is_far, height] = InverseTerms(z);
  const Expr run = where(is_far, abs(z.im), below.re * above.re - below.im * above.im);
  return {where(z.re == 0, z.re, arctan2(z.re, run)),
          where(isnan(z.re) & (z.im == 0), z.re, height)};
}

Parts inverse_cosine(const Parts& z) {
  const auto [below, above, is_far, height] = InverseTerms(z);
  const Parts sides = choose(is_far, {z.re, abs(z.im)}, {above.re, below.re});
  const Expr angle = arctan2(sides.im, sides.re);
  return {where(z.re == 0, pi / 2, where(is_far, angle, 2 * angle)), -height};
}

Parts inverse_hyperbolic_sine(const Parts& z) {
  return swapped(inverse_sine(swapped(z)));
}

Parts inverse_hyperbolic_cosine(const Parts& z) {
  const Parts angle = inverse_cosine(z);
  return {abs(angle.im), copysign(angle.re, z.im)};
}

Parts inverse_hyperbolic_tangent(const Parts& z) {
  const Expr along = abs(z.re);
  const Expr gap = hypot(1 - along, z.im);
  const Expr size = hypot(z.re * 0.5, z.im * 0.5);
  const Expr beside_pole = (log(hypot(1 + along, z.im)) - log(gap)) * 0.5;
  const Expr near = where(gap < 0.25, beside_pole, log1p(4 * along / gap / gap) * 0.25);
  const Expr far = where(isinf(size), 0, along * 0.25 / size / size);
  const Expr angle = arctan2(2 * z.im, (1 - along) * (1 + along) - z.im * z.im) * 0.5;
  const Expr is_far = is_vast(z);
  return {
      where(z.re == 0, z.re, copysign(where(is_far, far, near), z.re)),
      where(isinf(z.im) | (is_far & ~isnan(z.re) & ~isnan(z.im)), copysign(pi / 2, z.im), angle)};
}

Parts raised(const Parts& z, const Parts& w) {
  constexpr double kMostMultiplied = 100;  // As in NumPy.
  const double whole = constant_in(w.re).value_or(0.5);
  if (constant_in(w.im) == 0 && w.re.ndim() == 0 && whole != 0 && whole == std::floor(whole) &&
      std::abs(whole) < kMostMultiplied) {
    std::optional<Parts> result;
    Parts base = z;
    for (auto left = static_cast<unsigned>(std::abs(whole)); left > 0; left /= 2) {
      if (left % 2 == 1) result = result ? product(*result, base) : base;
      base = product(base, base);
    }
    const Parts power = result.value_or(z);
    return whole > 0 ? power : ratio(Parts(1, power.joined().dtype()), power);
  }
  const Expr zero = zeros({}, z.re.dtype());
  const Expr of_zero = where(w.re > 0, zero, kNotANumber);
  const Parts plain = exponential(product(w, logarithm(z)));
  return choose((w.re == 0) & (w.im == 0), {zero + 1, zero},
                choose((z.re == 0) & (z.im == 0), {of_zero, of_zero}, plain));
}

[[noreturn]] void refuse_complex(Op op) {
  refuse_type("{} takes real numbers, not complex ones", name_of(op));
}

Parts function_of(Op op, const Parts& z) {
  // clang-format off
  switch (op) {
    case Op::sqrt: return root(z);
    case Op::exp: return exponential(z);
    case Op::exp2: return exponential(scaled(z, ln2));
    case Op::exp10: return exponential(scaled(z, ln10));
    case Op::expm1: return exponential_less_one(z);
    case Op::log: return logarithm(z);
    case Op::log2: return scaled(logarithm(z), 1 / ln2);
    case Op::log10: return scaled(logarithm(z), 1 / ln10);
    case Op::log1p: return logarithm_of_one_more(z);
    case Op::sin: return turned(hyperbolic_sine, z);
    case Op::cos: return hyperbolic_cosine({-z.im, z.re});
    case Op::tan: return turned(hyperbolic_tangent, z);
    case Op::sinh: return hyperbolic_sine(z);
    case Op::cosh: return hyperbolic_cosine(z);
    case Op::tanh: return hyperbolic_tangent(z);
    case Op::asin: return inverse_sine(z);
    case Op::acos: return inverse_cosine(z);
    case Op::atan: return turned(inverse_hyperbolic_tangent, z);
    case Op::asinh: return inverse_hyperbolic_sine(z);
    case Op::acosh: return inverse_hyperbolic_cosine(z);
    case Op::atanh: return inverse_hyperbolic_tangent(z);
    default: refuse_complex(op);
  }
  // clang-format on
}

/// A number that is still to be joined gives its part back, so steps of arithmetic join nothing.
Expr part(const Expr& z, Op which) {
  const Node& node = *z.node();
  NodePtr joined;
  if (node.op == Op::complex) {
    const std::scoped_lock lock(graph_mutex());
    if (!node.operands.empty()) joined = node.operands[which == Op::real ? 0 : 1];
  }
  if (joined == nullptr) return elementwise(which, real_type(node.dtype), {z});
  return joined->shape == node.shape ? Expr(joined) : broadcast_to(Expr(joined), node.shape);
}

}  // namespace

Parts choose(const Expr& condition, const Parts& when_true, const Parts& when_false) {
  return {where(condition, when_true.re, when_false.re),
          where(condition, when_true.im, when_false.im)};
}

Expr complex_function(Op op, const Parts& z) {
  return function_of(op, z).joined();
}

Expr complex_function(Op op, const Parts& z, const Parts& w) {
  if (op == Op::add) return make_complex(z.re + w.re, z.im + w.im);
  if (op == Op::subtract) return make_complex(z.re - w.re, z.im - w.im);
  if (op == Op::multiply) return product(z, w).joined();
  if (op == Op::divide) return ratio(z, w).joined();
  if (op == Op::pow) return raised(z, w).joined();
  if (op != Op::minimum && op != Op::maximum) refuse_complex(op);
  const Expr one = z.joined();
  const Expr other = w.joined();
  return where(isnan(one) | (op == Op::minimum ? one <= other : one >= other), one, other);
}

Expr complex_sign(const Parts& z) {
  const Expr size = hypot(z.re, z.im);
  const Expr is_along = isinf(z.re) != isinf(z.im);
  const auto share = [&](const Expr& side) {
    const Expr of_infinity = where(isinf(side), copysign(1, side), 0);
    return where(size == 0, 0, where(is_along, of_infinity, side / size));
  };
  return make_complex(share(z.re), share(z.im));
}

}  // namespace lazy

using namespace lazy;

Expr make_complex(const Expr& real, const Expr& imag) {
  const DType given = common_type(real, imag);
  if (is_complex(given))
    refuse_type("the parts of a complex number are real, not {}", name_of(given));
  const DType dtype = complex_type(given);
  return elementwise(Op::complex, dtype,
                     {real.astype(real_type(dtype)), imag.astype(real_type(dtype))});
}

Expr real(const Expr& x) {
  return is_complex(x.dtype()) ? part(x, Op::real) : positive(x);
}

Expr imag(const Expr& x) {
  return is_complex(x.dtype()) ? part(x, Op::imag) : zeros(x.shape(), x.dtype());
}

Expr conj(const Expr& x) {
  return is_complex(x.dtype()) ? make_complex(real(x), -imag(x)) : positive(x);
}

Expr angle(const Expr& x) {
  return arctan2(imag(x), real(x));
}

}  // namespace inspan
