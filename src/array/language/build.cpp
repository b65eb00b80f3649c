#include "array/language/build.h"
#include "array/graph/carried.h"
#include "array/graph/pending.h"
#include "array/plan/evaluation.h"

#include <algorithm>
#include <limits>

namespace inspan::lazy {

namespace {

/// For a node that no other thread has seen yet.
void bound_memory(const NodePtr& node) {
  note_carried_operands(*node);
  for (const NodePtr& result : overdue_results(node)) materialize(result);
  if (const NodePtr part = materialization_point(node)) materialize(part);
}

}  // namespace

Expr build(Op op, DType dtype, Shape shape, Operands operands, Settings settings) {
  Expr result(make_node(op, dtype, std::move(shape), std::move(operands), std::move(settings)));
  bound_memory(result.node());
  return result;
}

std::vector<Expr> build_outputs(const std::shared_ptr<Primitive>& primitive, Operands operands,
                                std::span<const ArrayType> outputs) {
  std::vector<Expr> results;
  for (NodePtr& node : make_primitive(primitive, std::move(operands), outputs)) {
    bound_memory(node);
    results.emplace_back(std::move(node));
  }
  return results;
}

Shape broadcast_shape(const Shape& one, const Shape& other) {
  Shape shape = one.size() >= other.size() ? one : other;
  const Shape& shorter = one.size() >= other.size() ? other : one;
  auto extent = shape.end() - static_cast<std::ptrdiff_t>(shorter.size());
  for (const std::size_t given : shorter) {
    if (*extent == 1) *extent = given;
    if (given != 1 && given != *extent) {
      refuse("the shapes {} and {} cannot be broadcast together", to_text(one), to_text(other));
    }
    ++extent;
  }
  return shape;
}

Expr elementwise(Op op, DType dtype, std::initializer_list<Expr> operands) {
  Shape shape = operands.begin()->shape();
  for (const Expr& operand : operands) {
    if (operand.ndim() > 0 && operand.shape() != shape)
      shape = broadcast_shape(shape, operand.shape());
  }
  const std::size_t size = element_count(shape);
  Operands nodes;
  nodes.reserve(operands.size());
  for (const Expr& operand : operands) {
    const bool is_ready = operand.size() == size || operand.size() == 1;
    nodes.push_back(is_ready ? operand.node() : broadcast_to(operand, shape).node());
  }
  return build(op, dtype, std::move(shape), std::move(nodes));
}

Expr reshaped(const Expr& a, Shape shape) {
  if (shape == a.shape()) return a;
  const Node& node = *a.node();
  if (node.op == Op::constant)
    return Expr(make_constant(node.dtype, node.settings[0], std::move(shape)));
  return build(Op::reshape, node.dtype, std::move(shape), {a.node()});
}

std::vector<std::int64_t> strides_of(const Shape& shape) {
  std::vector<std::int64_t> strides(shape.size());
  std::size_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    strides[axis] = static_cast<std::int64_t>(stride);
  }
  return strides;
}

Expr view_of(const Expr& a, Shape shape, std::int64_t base,
             const std::vector<std::int64_t>& strides) {
  const std::vector<std::int64_t> dense = strides_of(shape);
  bool changes_nothing = element_count(shape) == a.size();
  Settings settings = {base};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    settings.push_back(shape[axis] > 1 ? strides[axis] : 0);
    changes_nothing = changes_nothing && (shape[axis] == 1 || strides[axis] == dense[axis]);
  }
  if (changes_nothing || a.node()->op == Op::constant) return reshaped(a, std::move(shape));
  return build(Op::view, a.dtype(), std::move(shape), {a.node()}, std::move(settings));
}

Expr part_of(const Expr& a, std::size_t axis, Range range) {
  const std::vector<std::int64_t> strides = strides_of(a.shape());
  Shape shape = a.shape();
  shape[axis] = range.size();
  return view_of(a, std::move(shape), static_cast<std::int64_t>(range.begin) * strides[axis],
                 strides);
}

Expr iota(Shape shape) {
  return build(Op::iota, DType::int64, std::move(shape));
}

std::size_t axis_in(const Shape& shape, std::int64_t axis) {
  const auto count = static_cast<std::int64_t>(shape.size());
  if (axis < -count || axis >= count) refuse("the shape {} has no axis {}", to_text(shape), axis);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

std::vector<bool> chosen_axes(const Shape& shape, const Axes& axes) {
  std::vector<bool> chosen(shape.size(), !axes.listed.has_value());
  for (const std::int64_t axis : axes.listed.value_or(std::vector<std::int64_t>())) {
    if (chosen[axis_in(shape, axis)]) refuse("the axis {} is named twice", axis);
    chosen[axis_in(shape, axis)] = true;
  }
  return chosen;
}

AxisSplit around(const Shape& shape, std::size_t first, std::size_t end) {
  AxisSplit parts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (axis < first ? parts.outer : (axis < end ? parts.length : parts.inner)) *= shape[axis];
  }
  return parts;
}

DType common_type(std::span<const Expr> operands) {
  DType strong = DType::boolean;
  DType weak = DType::boolean;
  for (const Expr& operand : operands) {
    DType& common = operand.node()->is_weak ? weak : strong;
    common = promote(common, operand.dtype());
  }
  if (is_float(strong)) return strong;
  return is_float(weak) || strong == DType::boolean ? weak : strong;
}

bool fits(const Expr& x, DType dtype) {
  if (!x.node()->is_weak || x.dtype() != DType::int64) return true;
  const Bits value = x.node()->settings[0];
  return visit_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) return dtype == DType::boolean || std::in_range<T>(value);
    return true;
  });
}

Expr to_type(const Expr& x, DType dtype) {
  if (!fits(x, dtype)) refuse("{} is out of range for {}", x.node()->settings[0], name_of(dtype));
  return x.astype(dtype);
}

std::optional<double> constant_in(const Expr& x) {
  if (x.node()->op != Op::constant) return std::nullopt;
  return from_bits<double>(cast_bits(x.node()->settings[0], x.dtype(), DType::float64));
}

Expr gather(const Expr& a, const Expr& indices) {
  return build(Op::gather, a.dtype(), indices.shape(), {indices.node(), a.node()});
}

}  // namespace inspan::lazy
