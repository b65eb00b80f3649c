#pragma once

#include "array/language/build.h"

// Kernels only join and part complex numbers. All else is written here in real functions, and so is
// fused, and runs on every device.

namespace inspan::lazy {

struct Parts {
  Parts(Expr real_part, Expr imaginary_part)
      : re(std::move(real_part)), im(std::move(imaginary_part)) {}
  explicit Parts(const Expr& z) : Parts(real(z), imag(z)) {}
  Parts(const Expr& z, DType dtype) : Parts(z.astype(dtype)) {}

  [[nodiscard]] Expr joined() const { return make_complex(re, im); }

  Expr re;
  Expr im;
};

Parts choose(const Expr& condition, const Parts& when_true, const Parts& when_false);

/// With the branch cuts and the special values of C's annex G. Throws if there is no such function.
Expr complex_function(Op op, const Parts& z);
Expr complex_function(Op op, const Parts& z, const Parts& w);
Expr complex_sign(const Parts& z);

}  // namespace inspan::lazy
