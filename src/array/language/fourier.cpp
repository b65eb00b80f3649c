#include <cmath>

#include "array/language/build.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

constexpr std::size_t kLongestTransform = std::size_t{1} << 28;

Expr with_extent(const Expr& a, std::size_t axis, std::size_t extent) {
  if (extent <= a.shape()[axis]) return part_of(a, axis, {0, extent});
  Shape padding = a.shape();
  padding[axis] = extent - padding[axis];
  return concatenate({a, zeros(padding, a.dtype())}, static_cast<std::int64_t>(axis));
}

/// `fft` has its form and its direction. With `gives_pairs`, complex results are a last axis.
Expr transform(Fft fft, const Expr& a, Length n, std::int64_t axis, Norm norm,
               bool gives_pairs = false) {
  const std::size_t along = axis_in(a.shape(), axis);
  const std::size_t given = a.shape()[along];
  const bool gives_real = fft.form == Fft::Form::half_to_real;
  fft.length = n.value_or(gives_real ? 2 * (std::max<std::size_t>(given, 1) - 1) : given);
  if (fft.length == 0 || fft.length > kLongestTransform)
    refuse("an fft takes from 1 to 2^28 points, not {}", fft.length);
  const DType dtype = complex_type(linear_algebra_type(a.dtype()));
  fft.dtype = real_type(dtype);
  fft.inner = around(a.shape(), along, along + 1).inner;
  const auto length = static_cast<double>(fft.length);
  const bool is_divided = (norm == Norm::backward) == fft.is_inverse;
  fft.scale = norm == Norm::ortho ? 1 / std::sqrt(length) : (is_divided ? 1 / length : 1);

  const Expr input =
      with_extent(a.astype(fft.takes_real() ? fft.dtype : dtype), along, fft.inputs());
  Shape shape = a.shape();
  shape[along] = fft.outputs();
  if (gives_pairs) shape.push_back(2);
  return apply_primitive(fft, {input.node()},
                         {{gives_real || gives_pairs ? fft.dtype : dtype, shape}})[0];
}

Fft whole(const Expr& a, bool is_inverse) {
  return {.form = is_complex(a.dtype()) ? Fft::Form::complex : Fft::Form::real_to_whole,
          .is_inverse = is_inverse};
}

Expr in_pairs(const Expr& real, const Expr& imag, std::int64_t axis, bool is_inverse) {
  if (imag.ndim() == 0 && constant_in(imag) != 0) {
    refuse(
        "the second argument of an fft is the array of imaginary parts, not a length as in NumPy; "
        "slice or pad the input instead");
  }
  const DType dtype = linear_algebra_type(common_type(real, imag));
  const Expr a = constant_in(imag) == 0
                     ? full(broadcast_shape(real.shape(), imag.shape()), real, dtype)
                     : make_complex(real.astype(dtype), imag.astype(dtype));
  Fft fft = whole(a, is_inverse);
  fft.is_wide_on_host = true;
  return transform(fft, a, {}, axis, Norm::backward, true);
}

}  // namespace

Expr cfft(const Expr& a, Length n, std::int64_t axis, Norm norm) {
  return transform(whole(a, false), a, n, axis, norm);
}

Expr icfft(const Expr& a, Length n, std::int64_t axis, Norm norm) {
  return transform(whole(a, true), a, n, axis, norm);
}

Expr rfft(const Expr& a, Length n, std::int64_t axis, Norm norm) {
  if (is_complex(a.dtype())) refuse_type("rfft takes real numbers, not {}", name_of(a.dtype()));
  return transform({.form = Fft::Form::real_to_half}, a, n, axis, norm);
}

Expr irfft(const Expr& a, Length n, std::int64_t axis, Norm norm) {
  return transform({.form = Fft::Form::half_to_real, .is_inverse = true}, a, n, axis, norm);
}

Expr fft(const Expr& real, const Expr& imag, std::int64_t axis) {
  return in_pairs(real, imag, axis, false);
}

Expr ifft(const Expr& real, const Expr& imag, std::int64_t axis) {
  return in_pairs(real, imag, axis, true);
}

}  // namespace inspan
