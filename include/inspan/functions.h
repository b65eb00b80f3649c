#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "inspan/api.h"
#include "inspan/expr.h"

// The array language. A name that NumPy has means what it does there; docs/arrays.md lists the
// differences. A negative axis counts from the last.

namespace inspan {

// clang-format off
#define INSPAN_UNARY_FUNCTIONS(X) \
  X(negative) X(positive) X(abs) X(sign) X(square) X(reciprocal) X(invert) X(logical_not) \
  X(floor) X(ceil) X(trunc) X(rint) X(fract) X(sqrt) X(rsqrt) X(cbrt) \
  X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) \
  X(sin) X(cos) X(tan) X(arcsin) X(arccos) X(arctan) X(sinpi) X(cospi) X(tanpi) \
  X(asinpi) X(acospi) X(atanpi) X(degrees) X(radians) \
  X(sinh) X(cosh) X(tanh) X(arcsinh) X(arccosh) X(arctanh) X(erf) X(erfc) X(tgamma) X(lgamma) \
  X(isnan) X(isinf) X(isfinite) X(signbit) X(real) X(imag) X(conj) X(angle)

#define INSPAN_BINARY_FUNCTIONS(X) \
  X(add) X(subtract) X(multiply) X(divide) X(floor_divide) X(remainder) X(fmod) X(power) \
  X(minimum) X(maximum) X(fmin) X(fmax) X(fdim) X(minmag) X(maxmag) \
  X(equal) X(not_equal) X(less) X(less_equal) X(greater) X(greater_equal) \
  X(logical_and) X(logical_or) X(logical_xor) \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(left_shift) X(right_shift) \
  X(arctan2) X(atan2pi) X(hypot) X(copysign) X(nextafter) X(ldexp) X(rootn) X(step) \
  X(logaddexp)

#define INSPAN_OPERATORS(X) \
  X(+, add) X(-, subtract) X(*, multiply) X(/, divide) X(%, remainder) \
  X(&, bitwise_and) X(|, bitwise_or) X(^, bitwise_xor) X(<<, left_shift) X(>>, right_shift)

#define INSPAN_COMPARISONS(X) \
  X(==, equal) X(!=, not_equal) X(<, less) X(<=, less_equal) X(>, greater) X(>=, greater_equal) \
  X(&&, logical_and) X(||, logical_or)
// clang-format on

#define INSPAN_DECLARE(name) INSPAN_API Expr name(const Expr& x);
INSPAN_UNARY_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE

#define INSPAN_DECLARE(name) INSPAN_API Expr name(const Expr& x, const Expr& y);
INSPAN_BINARY_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE

// As in NumPy, / never truncates and % takes the divisor's sign.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSPAN_DECLARE(symbol, name)                          \
  inline Expr operator symbol(const Expr& x, const Expr& y) { \
    return name(x, y);                                        \
  }
INSPAN_OPERATORS(INSPAN_DECLARE)
INSPAN_COMPARISONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE

#define INSPAN_DECLARE(symbol, name)                          \
  inline Expr& operator symbol##=(Expr & x, const Expr & y) { \
    return x = name(x, y);                                    \
  }
INSPAN_OPERATORS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
// NOLINTEND(bugprone-macro-parentheses)

inline Expr operator-(const Expr& x) {
  return negative(x);
}
inline Expr operator~(const Expr& x) {
  return invert(x);
}
inline Expr operator!(const Expr& x) {
  return logical_not(x);
}

INSPAN_API Expr make_complex(const Expr& real, const Expr& imag);
INSPAN_API Expr where(const Expr& condition, const Expr& x, const Expr& y);
INSPAN_API Expr clip(const Expr& x, const Expr& low, const Expr& high);
/// Halves go to the even neighbour.
INSPAN_API Expr round(const Expr& x, std::int64_t decimals = 0);
/// x * y + z, rounded once.
INSPAN_API Expr fma(const Expr& x, const Expr& y, const Expr& z);
/// x + (y - x) * share
INSPAN_API Expr mix(const Expr& x, const Expr& y, const Expr& share);
INSPAN_API Expr smoothstep(const Expr& low, const Expr& high, const Expr& x);
/// The fraction and the whole part; the mantissa and the exponent.
INSPAN_API std::pair<Expr, Expr> modf(const Expr& x);
INSPAN_API std::pair<Expr, Expr> frexp(const Expr& x);

// Making arrays.

/// Without a type, it has the value's.
INSPAN_API Expr full(const Shape& shape, const Expr& value, std::optional<DType> dtype = {});
INSPAN_API Expr zeros(const Shape& shape, DType dtype = DType::float64);
INSPAN_API Expr ones(const Shape& shape, DType dtype = DType::float64);
INSPAN_API Expr eye(std::size_t size, DType dtype = DType::float64);
INSPAN_API Expr arange(const Expr& stop);
INSPAN_API Expr arange(const Expr& start, const Expr& stop, const Expr& step = 1);
INSPAN_API Expr linspace(double start, double stop, std::size_t count, bool endpoint = true);

/// Each number depends only on the seed, on how many arrays were drawn before, and on its position.
class INSPAN_API Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t arrays_drawn = 0)
      : seed_(seed), arrays_drawn_(arrays_drawn) {}

  /// From 0 up to but not including 1.
  Expr random(const Shape& shape, DType dtype = DType::float64);
  Expr uniform(const Expr& low, const Expr& high, const Shape& shape, DType dtype = DType::float64);
  Expr normal(const Expr& mean, const Expr& deviation, const Shape& shape,
              DType dtype = DType::float64);
  /// From `low` up to but not including `high`.
  Expr integers(std::int64_t low, std::int64_t high, const Shape& shape,
                DType dtype = DType::int64);

 private:
  std::uint64_t seed_;
  std::uint64_t arrays_drawn_;
};

// Views, which move no data until they must.

/// With no axes given, it reverses them.
INSPAN_API Expr transpose(const Expr& a, const std::vector<std::int64_t>& axes = {});
INSPAN_API Expr swapaxes(const Expr& a, std::int64_t axis, std::int64_t other);
INSPAN_API Expr moveaxis(const Expr& a, std::int64_t from, std::int64_t to);
INSPAN_API Expr broadcast_to(const Expr& a, const Shape& shape);
INSPAN_API Expr expand_dims(const Expr& a, std::int64_t axis);
INSPAN_API Expr ravel(const Expr& a);

/// Which axes a function works along: one, a list, or by default all.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : listed(std::vector{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : listed(axes) {}
  explicit Axes(std::vector<std::int64_t> axes) : listed(std::move(axes)) {}

  /// Internal.
  std::optional<std::vector<std::int64_t>> listed;
};
/// One axis, or none for the flattened array.
using Axis = std::optional<std::int64_t>;

INSPAN_API Expr squeeze(const Expr& a, const Axes& axes = {});
INSPAN_API Expr flip(const Expr& a, const Axes& axes = {});

enum class Edge : std::uint8_t { clamp, wrap, constant };
/// result[i] = a[i - amount]. Beyond the ends lies the nearest element, the other end, or `fill`.
INSPAN_API Expr shift(const Expr& a, std::int64_t amount, std::int64_t axis = -1,
                      Edge edge = Edge::clamp, const Expr& fill = false);
INSPAN_API Expr roll(const Expr& a, std::int64_t amount, Axis axis = {});
INSPAN_API Expr diff(const Expr& a, std::int64_t axis = -1);
INSPAN_API Expr concatenate(const std::vector<Expr>& parts, std::int64_t axis = 0);
INSPAN_API Expr stack(const std::vector<Expr>& parts, std::int64_t axis = 0);

// Reductions and scans.

INSPAN_API Expr sum(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr prod(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr min(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr max(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr mean(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr any(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr all(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr count_nonzero(const Expr& a, const Axes& axes = {}, bool keepdims = false);
INSPAN_API Expr var(const Expr& a, const Axes& axes = {}, bool keepdims = false, double ddof = 0);
/// NumPy's std, a name that C++ has taken.
INSPAN_API Expr stddev(const Expr& a, const Axes& axes = {}, bool keepdims = false,
                       double ddof = 0);
INSPAN_API Expr argmin(const Expr& a, Axis axis = {}, bool keepdims = false);
INSPAN_API Expr argmax(const Expr& a, Axis axis = {}, bool keepdims = false);
INSPAN_API Expr cumsum(const Expr& a, Axis axis = {});
INSPAN_API Expr cumprod(const Expr& a, Axis axis = {});
INSPAN_API Expr cummin(const Expr& a, Axis axis = {});
INSPAN_API Expr cummax(const Expr& a, Axis axis = {});

// Selecting and placing. Masks and indices are computed at once: a mask decides the shape, and an
// index out of range must throw here.

INSPAN_API Expr compress(const Expr& mask, const Expr& a, Axis axis = {});
INSPAN_API Expr flatnonzero(const Expr& a);
INSPAN_API std::vector<Expr> nonzero(const Expr& a);
INSPAN_API Expr take(const Expr& a, const Expr& indices, Axis axis = {});
INSPAN_API Expr take_along_axis(const Expr& a, const Expr& indices, std::int64_t axis = -1);

enum class Combine : std::uint8_t { set, add, multiply, min, max };
/// A copy of `a` with each values[j] combined into a[indices[j]], in the order of j.
INSPAN_API Expr scatter(const Expr& a, const Expr& indices, const Expr& values,
                        Combine how = Combine::set);

// Ordering and counting. NaN sorts last.

INSPAN_API Expr sort(const Expr& a, Axis axis = -1);
/// Stable: equal elements keep their order.
INSPAN_API Expr argsort(const Expr& a, Axis axis = -1);
/// take(sort(a, axis), ranks, axis), for less work than sorting.
INSPAN_API Expr order_statistics(const Expr& a, const std::vector<std::int64_t>& ranks,
                                 std::int64_t axis = -1);
enum class Side : std::uint8_t { left, right };
INSPAN_API Expr searchsorted(const Expr& sorted, const Expr& values, Side side = Side::left);
INSPAN_API Expr unique(const Expr& a);
INSPAN_API Expr bincount(const Expr& a, const std::optional<Expr>& weights = {},
                         std::size_t minlength = 0);
/// The counts and the edges. `bins` is their number, or the edges themselves.
INSPAN_API std::pair<Expr, Expr> histogram(const Expr& a, const Expr& bins = 10,
                                           std::optional<std::pair<double, double>> range = {},
                                           const std::optional<Expr>& weights = {});
/// The distinct keys in order, and for each the combination of the values, or rows, that have it.
INSPAN_API std::pair<Expr, Expr> reduce_by_key(const Expr& keys, const Expr& values,
                                               Combine how = Combine::add);

// Linear algebra.

INSPAN_API Expr matmul(const Expr& a, const Expr& b);
/// For up to two axes.
INSPAN_API Expr dot(const Expr& a, const Expr& b);
/// x with a x = b. Computed at once, so that a singular matrix throws here.
INSPAN_API Expr solve(const Expr& a, const Expr& b);
INSPAN_API Expr inv(const Expr& a);

// Decompositions of a matrix, or of each of a batch. They need LAPACK, and are computed at once.

/// The lower factor, from the lower triangle.
INSPAN_API Expr cholesky(const Expr& a);
/// The determinant's sign, and the logarithm of its size.
INSPAN_API std::pair<Expr, Expr> slogdet(const Expr& a);
INSPAN_API Expr det(const Expr& a);
/// Q and R. Unless `is_complete`, Q has only as many columns as `a` needs.
INSPAN_API std::pair<Expr, Expr> qr(const Expr& a, bool is_complete = false);
/// U, the falling singular values, and V's conjugate transpose.
INSPAN_API std::array<Expr, 3> svd(const Expr& a, bool full_matrices = true);
INSPAN_API Expr svdvals(const Expr& a);
/// Of a Hermitian matrix's lower triangle: the rising eigenvalues, and the eigenvectors as columns.
INSPAN_API std::pair<Expr, Expr> eigh(const Expr& a);
INSPAN_API Expr eigvalsh(const Expr& a);
/// The same for any square matrix, as complex numbers in no order.
INSPAN_API std::pair<Expr, Expr> eig(const Expr& a);
INSPAN_API Expr eigvals(const Expr& a);

// Fourier transforms.

/// Which direction is divided by the length. With `ortho`, both are by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };
/// The input is cut or padded with zeros to suit it.
using Length = std::optional<std::size_t>;

/// NumPy's fft and ifft, which give complex numbers.
INSPAN_API Expr cfft(const Expr& a, Length n = {}, std::int64_t axis = -1, Norm norm = {});
INSPAN_API Expr icfft(const Expr& a, Length n = {}, std::int64_t axis = -1, Norm norm = {});
INSPAN_API Expr rfft(const Expr& a, Length n = {}, std::int64_t axis = -1, Norm norm = {});
INSPAN_API Expr irfft(const Expr& a, Length n = {}, std::int64_t axis = -1, Norm norm = {});
/// The result has a further last axis, of the real and the imaginary part.
INSPAN_API Expr fft(const Expr& real, const Expr& imag = false, std::int64_t axis = -1);
INSPAN_API Expr ifft(const Expr& real, const Expr& imag = false, std::int64_t axis = -1);

}  // namespace inspan
