#include "array/language/build.h"
#include "array/cpu/moves.h"
#include "array/graph/carried.h"
#include "array/graph/pending.h"
#include "array/plan/brief_plans.h"
#include "array/plan/context.h"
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

Expr through_float32(Op op, DType dtype, std::initializer_list<Expr> operands) {
  const auto wide = [](DType type) { return type == DType::float16 ? DType::float32 : type; };
  const auto at = [&](std::size_t which) {
    const Expr& operand = operands.begin()[which];
    return operand.astype(wide(operand.dtype()));
  };
  if (operands.size() == 1) return elementwise(op, wide(dtype), {at(0)}).astype(dtype);
  if (operands.size() == 2) return elementwise(op, wide(dtype), {at(0), at(1)}).astype(dtype);
  return elementwise(op, wide(dtype), {at(0), at(1), at(2)}).astype(dtype);
}

/// 0 for bool, then integers, floats and complex numbers.
int rank_of(DType dtype) {
  return is_complex(dtype) ? 3 : (is_float(dtype) ? 2 : (is_integer(dtype) ? 1 : 0));
}

/// The integer of the same width and the other sign, if its basic type cannot be had by widening.
std::optional<DType> ordered_twin(DType dtype) {
  if (dtype == DType::int8) return DType::uint8;
  if (dtype == DType::uint32) return DType::int32;
  return dtype == DType::uint64 ? std::optional(DType::int64) : std::nullopt;
}

Expr with_top_bit_flipped(const Expr& a, DType dtype) {
  const Bits top = to_bits(std::uint64_t{1} << (8 * size_of(dtype) - 1));
  return a.astype(dtype) ^ Expr(make_constant(dtype, top));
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

void compute_now(std::span<const Expr> arrays) {
  if (arrays.size() == 1 && compute_briefly(arrays[0].node()) != nullptr) return;
  evaluate({arrays.begin(), arrays.end()});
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
  const DType given = (op == Op::where ? operands.end() - 1 : operands.begin())->dtype();
  if (is_complex(given) && op != Op::real && op != Op::imag)
    refuse_type("{} takes real numbers, not {}", name_of(op), name_of(given));
  if (given == DType::float16 && op != Op::where) return through_float32(op, dtype, operands);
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

Expr constant_like(const Node& source, DType dtype, Bits bits, Shape shape) {
  NodePtr node = make_constant(dtype, bits, std::move(shape));
  node->home = source.home;
  return Expr(std::move(node));
}

Expr on_device(const Expr& a, std::uint8_t home) {
  const Node& node = *a.node();
  if (node.home == home) return a;
  NodePtr moved = node.op == Op::constant
                      ? make_constant(node.dtype, node.settings[0], node.shape)
                      : make_node(Op::reshape, node.dtype, node.shape, {a.node()});
  moved->home = home;
  return Expr(std::move(moved));
}

Expr reshaped(const Expr& a, Shape shape) {
  if (shape == a.shape()) return a;
  const Node& node = *a.node();
  if (node.op == Op::constant)
    return constant_like(node, node.dtype, node.settings[0], std::move(shape));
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
  if (axis < -count || axis >= count)
    fail(Misuse::Of::axis, "the shape {} has no axis {}", to_text(shape), axis);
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
    if (!operand.node()->is_weak) {
      strong = promote(strong, operand.dtype());
    } else if (std::pair(rank_of(operand.dtype()), operand.dtype()) >
               std::pair(rank_of(weak), weak)) {
      weak = operand.dtype();
    }
  }
  if (rank_of(weak) <= rank_of(strong)) return strong;
  return is_float(strong) ? complex_type(strong) : weak;
}

DType common_type(const Expr& x, const Expr& y) {
  return x.dtype() == y.dtype() ? x.dtype() : common_type(std::array{x, y});
}

bool fits(const Expr& x, DType dtype) {
  if (!x.node()->is_weak || !is_integer(x.dtype()) || !is_integer(dtype)) return true;
  if (x.dtype() == DType::uint64) return dtype == DType::uint64;  // Smaller ones are int64.
  const Bits value = x.node()->settings[0];
  return visit_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) return std::in_range<T>(value);
    return true;
  });
}

Expr to_type(const Expr& x, DType dtype) {
  if (fits(x, dtype)) return x.astype(dtype);
  const Bits bits = x.node()->settings[0];
  fail(Misuse::Of::range, "{} is out of range for {}",
       is_signed(x.dtype()) ? std::to_string(bits) : std::to_string(from_bits<std::uint64_t>(bits)),
       name_of(dtype));
}

Expr as_ordered(const Expr& a) {
  if (is_complex(a.dtype()))
    refuse_type("real numbers are needed here, not {}", name_of(a.dtype()));
  const std::optional<DType> twin = ordered_twin(a.dtype());
  return twin ? with_top_bit_flipped(a, *twin) : a.astype(basic_type(a.dtype()));
}

Expr from_ordered(const Expr& a, DType dtype) {
  return ordered_twin(dtype) ? with_top_bit_flipped(a, dtype) : a.astype(dtype);
}

std::optional<double> constant_in(const Expr& x) {
  if (x.node()->op != Op::constant || is_complex(x.dtype())) return std::nullopt;
  return from_bits<double>(cast_bits(x.node()->settings[0], x.dtype(), DType::float64));
}

std::optional<std::pair<std::int64_t, std::int64_t>> extremes_at_hand(const Expr& a) {
  constexpr std::size_t kMostElements = 1 << 22;
  const StoragePtr storage =
      a.dtype() == DType::int64 && a.size() <= kMostElements ? settled_storage(*a.node()) : nullptr;
  if (storage == nullptr) return std::nullopt;
  return Moves::of(default_simd_target())
      .extremes(static_cast<const std::int64_t*>(storage->host_memory().get()), a.size());
}

bool is_in_memory(const Node& start) {
  const std::scoped_lock lock(graph_mutex());
  const Node* node = &start;
  while (node->op == Op::reshape && node->storage == nullptr) node = node->operands[0].get();
  return is_primitive(node->op) || is_epilogue(node->op) || node->storage != nullptr;
}

bool is_for_host(const Expr& a) {
  return Context::reach(a.node()->home) == Reach::host;
}

Expr gather(const Expr& a, const Expr& indices) {
  return build(Op::gather, a.dtype(), indices.shape(), {indices.node(), a.node()});
}

}  // namespace inspan::lazy
