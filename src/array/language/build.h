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

/// Borrowed elements may change between evaluations.
Expr sharing(const Array& array, bool is_borrowed);

/// Broadcasts the operands, which already have the types that `op` takes.
Expr elementwise(Op op, DType dtype, std::initializer_list<Expr> operands);

Shape broadcast_shape(const Shape& one, const Shape& other);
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

/// NumPy's promotion, in which a plain number decides only between bool, integer and float.
DType common_type(std::span<const Expr> operands);
inline DType common_type(const Expr& x, const Expr& y) {
  return common_type(std::array{x, y});
}
/// The smallest float that NumPy computes such a type's sine in.
constexpr DType float_type(DType dtype) {
  return promote(dtype, DType::float32);
}
constexpr DType wide_type(DType dtype) {
  return is_float(dtype) ? DType::float64 : DType::int64;
}
/// False for a plain integer outside the type's range.
bool fits(const Expr& x, DType dtype);
/// A cast that throws unless the value fits.
Expr to_type(const Expr& x, DType dtype);

/// The value of every element, if the array is a constant.
std::optional<double> constant_in(const Expr& x);
/// The lowest and the highest of an array that is not empty, computed now.
template <class T>
std::pair<T, T> extremes_of(const Expr& a) {
  const Expr lowest = min(a);
  const Expr highest = max(a);
  return {lowest.item<T>(), highest.item<T>()};
}

/// A reduce or scan of the tiles, whose result has a place for each (outer, tile, inner).
Expr tile_totals(const Expr& a, const ReduceSettings& folding);
/// scatter() without checks: indices of int64 out of range are skipped.
Expr scatter_rows(const Expr& a, const Expr& indices, const Expr& values, Combine how);
/// a's elements at these row-major indices of int64, without checks.
Expr gather(const Expr& a, const Expr& indices);

}  // namespace inspan::lazy
