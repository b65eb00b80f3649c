#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "array/graph/node.h"
#include "array/graph/primitive.h"
#include "core/elements.h"
#include "core/fail.h"
#include "inspan/functions.h"

// What the functions of the language are made with.

namespace inspan::lazy {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  fail(ErrorCode::invalid_argument, message, std::forward<Args>(args)...);
}

template <class... Args>
[[noreturn]] void refuse_type(fmt::format_string<Args...> message, Args&&... args) {
  fail(Misuse::Of::type, message, std::forward<Args>(args)...);
}

/// A new node. If that makes a chain too long, or too many results wait, some are computed now.
Expr build(Op op, DType dtype, Shape shape, Operands operands = {}, Settings settings = {});

/// The same for each output of a primitive.
std::vector<Expr> build_outputs(const std::shared_ptr<Primitive>& primitive, Operands operands,
                                std::span<const ArrayType> outputs);

template <class Typed>
std::vector<Expr> apply_primitive(Typed settings, Operands operands,
                                  std::initializer_list<ArrayType> outputs) {
  return build_outputs(std::make_shared<PrimitiveOf<Typed>>(std::move(settings)),
                       std::move(operands), outputs);
}

/// evaluate(), with no report.
void compute_now(std::span<const Expr> arrays);
inline void compute_now(std::initializer_list<Expr> arrays) {
  compute_now(std::span(arrays.begin(), arrays.size()));
}

/// Borrowed elements may change between evaluations.
Expr sharing(const Array& array, bool is_borrowed);

/// Broadcasts the operands, which already have the types that `op` takes. float16 is computed in
/// float32, and complex numbers are refused.
Expr elementwise(Op op, DType dtype, std::initializer_list<Expr> operands);

Shape broadcast_shape(const Shape& one, const Shape& other);
/// On the device that `source` was put on.
Expr constant_like(const Node& source, DType dtype, Bits bits, Shape shape);
/// The same elements, put on a device; see home_device.h.
Expr on_device(const Expr& a, std::uint8_t home);
Expr reshaped(const Expr& a, Shape shape);
/// The elements of `a` at the row-major indices base + the sum of coordinate times stride.
Expr view_of(const Expr& a, Shape shape, std::int64_t base,
             const std::vector<std::int64_t>& strides);
std::vector<std::int64_t> strides_of(const Shape& shape);
/// a[..., start:stop, ...], for a range within the axis.
Expr part_of(const Expr& a, std::size_t axis, Range range);
/// Each element's own row-major index.
Expr iota(Shape shape);

/// The axis as a count from the first. Throws if the shape has no such axis.
std::size_t axis_in(const Shape& shape, std::int64_t axis);
/// For each axis, whether it is among `axes`.
std::vector<bool> chosen_axes(const Shape& shape, const Axes& axes);
/// Around the axes [first, end).
AxisSplit around(const Shape& shape, std::size_t first, std::size_t end);

/// NumPy's promotion, in which a plain number decides only between bool, integer, float and
/// complex.
DType common_type(std::span<const Expr> operands);
DType common_type(const Expr& x, const Expr& y);
/// The type that such a type's sine has: NumPy's, but float32 for integers of 8 bits.
constexpr DType float_type(DType dtype) {
  return has_fractions(dtype) ? dtype : promote(dtype, DType::float32);
}
constexpr DType complex_type(DType dtype) {
  return promote(dtype, DType::complex64);
}
/// What solve and the decompositions give for it.
constexpr DType linear_algebra_type(DType dtype) {
  return has_fractions(dtype) ? promote(dtype, DType::float32) : DType::float64;
}
constexpr DType wide_type(DType dtype) {
  return is_float(dtype) ? DType::float64 : DType::int64;
}
/// False for a plain integer outside the type's range.
bool fits(const Expr& x, DType dtype);
/// A cast that throws unless the value fits.
Expr to_type(const Expr& x, DType dtype);

/// In a basic type and with the same order, for what only compares real numbers; and back.
Expr as_ordered(const Expr& a);
Expr from_ordered(const Expr& a, DType dtype);
/// `function` of the real and of the imaginary parts, for one that is linear or only moves
/// elements.
template <class Function>
Expr by_parts(const Expr& z, const Function& function) {
  return make_complex(function(real(z)), function(imag(z)));
}

/// The value of every element, if the array is a real constant.
std::optional<double> constant_in(const Expr& x);
/// Of indices that lie on the host, which one pass on this thread finds soonest.
std::optional<std::pair<std::int64_t, std::int64_t>> extremes_at_hand(const Expr& a);
/// The lowest and the highest of an array that is not empty, computed now.
template <class T>
std::pair<T, T> extremes_of(const Expr& a) {
  if (const auto known = extremes_at_hand(a)) return *known;
  const Expr lowest = min(a);
  const Expr highest = max(a);
  return {lowest.item<T>(), highest.item<T>()};
}

/// Whether it is stored, or will be whatever reads it.
bool is_in_memory(const Node& start);
/// Whether only the CPU would compute it now. Some work is then better done in another form.
bool is_for_host(const Expr& a);

/// A reduce or scan of the tiles, whose result has a place for each (outer, tile, inner).
Expr tile_totals(const Expr& a, const ReduceSettings& folding);
/// scatter() without checks: indices of int64 out of range are skipped.
Expr scatter_rows(const Expr& a, const Expr& indices, const Expr& values, Combine how);
/// a's elements at these row-major indices of int64, without checks.
Expr gather(const Expr& a, const Expr& indices);

}  // namespace inspan::lazy
