#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/element_types.h"

namespace inspan::lazy {

// The functions that come from the C library or its vector twin; devices have the same names.
// clang-format off
#define INSPAN_LIBRARY_UNARY(X) \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) \
  X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(logb) X(cbrt) \
  X(erf) X(erfc) X(tgamma) X(lgamma)
#define INSPAN_LIBRARY_BINARY(X) X(atan2) X(hypot) X(pow) X(fmod) X(nextafter)

// Name and cost, in additions. All operands have one type, unless a comment below says otherwise.
#define INSPAN_ELEMENTWISE(X) \
  X(cast, 1) X(negative, 1) X(absolute, 1) X(add, 1) X(subtract, 1) X(multiply, 1) X(divide, 4) \
  X(minimum, 1) X(maximum, 1) X(bit_and, 1) X(bit_or, 1) X(bit_xor, 1) \
  X(shift_left, 1) X(shift_right, 1) X(equal, 1) X(not_equal, 1) X(less, 1) X(less_equal, 1) \
  X(sqrt, 4) X(floor, 1) X(ceil, 1) X(trunc, 1) X(rint, 1) X(copysign, 1) X(fma, 1) \
  X(complex, 1) X(real, 1) X(imag, 1) /* All that kernels do with complex numbers, but move them. */ \
  X(quotient, 30)     /* Of integers, towards zero; 0 for a divisor of 0. */ \
  X(int_power, 30)    /* The exponent is not negative. */ \
  X(where, 1)         /* The first is bool. */ \
  X(ldexp, 60)        /* The second is int32. */ \
  X(random_bits, 30)  /* Threefry 2x32 of a counter and a key, all int64. */ \
  X(gather, 10)       /* An int64 index, then a whole array. */ \
  X(search_left, 100) /* A value, then a whole sorted array. */ \
  X(search_right, 100)

#define INSPAN_STRUCTURAL(X) \
  X(stored) X(constant) X(iota) X(reshape) X(view) X(shift) \
  X(reduce) X(scan) X(count) X(compact) \
  X(primitive) X(output) /* One of the results of a primitive that has several. */ \
  X(load) X(element) /* Only in kernels: of an input, by position and one for all. */

enum class Op : std::uint8_t {
#define INSPAN_NAME(name, ...) name,
  INSPAN_LIBRARY_UNARY(INSPAN_NAME)
  INSPAN_LIBRARY_BINARY(INSPAN_NAME)
  INSPAN_ELEMENTWISE(INSPAN_NAME)
  INSPAN_STRUCTURAL(INSPAN_NAME)
#undef INSPAN_NAME
};
// clang-format on

std::string_view name_of(Op op);
/// Roughly, in additions. 0 for what is not elementwise.
int cost_of(Op op);

constexpr bool is_from_library(Op op) {
  return op < Op::cast;
}
constexpr bool is_elementwise(Op op) {
  return op < Op::stored;
}
/// Its second operand is read whole, not element by element.
constexpr bool looks_up(Op op) {
  return op >= Op::gather && op <= Op::search_right;
}
constexpr bool is_view(Op op) {
  return op >= Op::reshape && op <= Op::shift;
}
/// It ends a fused kernel, which takes its operands as they are computed.
constexpr bool is_epilogue(Op op) {
  return op >= Op::reduce && op <= Op::compact;
}
/// It has a kernel of its own, between arrays in memory.
constexpr bool is_primitive(Op op) {
  return op == Op::primitive || op == Op::output;
}

/// Whether kernels have this cast. The others go through the basic types.
constexpr bool is_direct_cast(DType from, DType to) {
  using enum DType;
  if (is_complex(from) || is_complex(to)) return false;
  if (from == float16 || to == float16) return from == float32 || to == float32 || from == float64;
  const bool keeps_bits =
      is_integer(from) && is_integer(to) && element_type(from).bytes == element_type(to).bytes;
  return (is_basic(from) && is_basic(to)) || basic_type(from) == to || basic_type(to) == from ||
         keeps_bits || (from == uint64 && is_float(to)) || (is_float(from) && to == uint64);
}

/// Whether devices may differ in a result's last bits. OpenCL lets float32's / and sqrt do so.
constexpr bool may_round_otherwise(Op op, DType dtype) {
  return is_from_library(op) || (dtype == DType::float32 && (op == Op::divide || op == Op::sqrt));
}

}  // namespace inspan::lazy
