#include <algorithm>

#include "array/language/build.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

/// Below this many multiplications, packing a matrix costs more than it saves.
constexpr std::size_t kSmallProduct = 256;
constexpr std::size_t kShortestLine = 32;
constexpr std::size_t kLongestTransform = std::size_t{1} << 28;

Shape batch_of(const Expr& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

Shape with_matrix(Shape batch, std::size_t rows, std::size_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

std::size_t rows_of(const Expr& matrices) {
  return matrices.shape()[matrices.ndim() - 2];
}

Expr for_batch(const Expr& matrices, const Shape& batch) {
  return broadcast_to(matrices, with_matrix(batch, rows_of(matrices), matrices.shape().back()));
}

/// The shape that both batches broadcast to. Its error names the whole shapes.
Shape common_batch(std::string_view what, const Expr& a, const Expr& b) {
  try {
    return broadcast_shape(batch_of(a), batch_of(b));
  } catch (const Error&) {
    refuse("{}: the batches of the shapes {} and {} do not agree", what, to_text(a.shape()),
           to_text(b.shape()));
  }
}

/// The array that this is the transpose of, if it is one, so that no copy need be made.
NodePtr before_transposing(const Expr& matrices) {
  const Node& node = *matrices.node();
  if (node.op != Op::view) return nullptr;
  Shape stored = node.shape;
  std::swap(stored[stored.size() - 2], stored.back());
  std::vector<std::int64_t> strides = strides_of(stored);
  std::swap(strides[strides.size() - 2], strides.back());
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (node.shape[axis] > 1 && node.settings[axis + 1] != strides[axis]) return nullptr;
  }
  const std::scoped_lock lock(graph_mutex());
  return !node.operands.empty() && node.operands[0]->size == node.size ? node.operands[0] : nullptr;
}

Expr transposed(const Expr& matrices) {
  const NodePtr source = before_transposing(matrices);
  const Expr view = swapaxes(matrices, -1, -2);
  return source != nullptr ? reshaped(Expr(source), view.shape()) : view;
}

bool is_in_memory(const Expr& matrices) {
  const NodePtr source = before_transposing(matrices);
  const std::scoped_lock lock(graph_mutex());
  const Node* node = source != nullptr ? source.get() : matrices.node().get();
  while (node->op == Op::reshape && node->storage == nullptr) node = node->operands[0].get();
  return is_primitive(node->op) || node->storage != nullptr;
}

Expr multiply_matrices(const Expr& a, const Expr& b) {
  const Shape batch = common_batch("matmul", a, b);
  const std::size_t rows = rows_of(a);
  const std::size_t depth = rows_of(b);
  const std::size_t columns = b.shape().back();
  if (rows == 1 && columns >= kShortestLine && is_in_memory(b)) {
    return transposed(multiply_matrices(transposed(b), transposed(a)));
  }
  // Any other product with a vector is a reduction, which fuses with what makes the matrix.
  const bool is_thin =
      columns == 1 ? std::min(rows, depth) < kShortestLine || !is_in_memory(a) : rows == 1;
  if (!is_float(a.dtype()) || is_thin || rows * depth <= kSmallProduct / std::max(columns, 1UL)) {
    const Expr products = expand_dims(a, -1) * expand_dims(b, -3);
    return a.dtype() == DType::boolean ? any(products, -2) : sum(products, -2).astype(a.dtype());
  }
  const bool is_shared = b.size() == depth * columns;
  const Expr left = for_batch(a, batch);
  const Expr right = is_shared ? b : for_batch(b, batch);
  const NodePtr left_source = before_transposing(left);
  const NodePtr right_source = before_transposing(right);
  Matmul product{a.dtype(),
                 element_count(batch),
                 rows,
                 depth,
                 columns,
                 left_source != nullptr,
                 right_source != nullptr,
                 is_shared};
  if (is_shared && !left_source) product.rows *= std::exchange(product.batch, 1);
  return apply_primitive(
      product,
      {left_source ? left_source : left.node(), right_source ? right_source : right.node()},
      {{a.dtype(), with_matrix(batch, rows, columns)}})[0];
}

Expr transform(const Expr& real, const Expr& imag, std::int64_t axis, bool is_inverse) {
  if (imag.ndim() == 0 && constant_in(imag) != 0) {
    refuse(
        "the second argument of an fft is the array of imaginary parts, not a length as in NumPy; "
        "slice or pad the input instead");
  }
  const Shape shape = broadcast_shape(real.shape(), imag.shape());
  const std::size_t along = axis_in(shape, axis);
  if (shape[along] == 0 || shape[along] > kLongestTransform) {
    refuse("an fft takes from 1 to 2^28 points, not {}", shape[along]);
  }
  const DType dtype = common_type(real, imag) == DType::float32 ? DType::float32 : DType::float64;
  const auto rows_from = [&](const Expr& part) {
    return moveaxis(full(shape, part, dtype), axis, -1);
  };
  const Expr rows = rows_from(real);
  Operands operands = {rows.node()};
  if (constant_in(imag) != 0) operands.push_back(rows_from(imag).node());
  Shape pairs = rows.shape();
  pairs.push_back(2);
  const Expr spectrum = apply_primitive(Fft{dtype, shape[along], is_inverse}, std::move(operands),
                                        {{dtype, pairs}})[0];
  return moveaxis(spectrum, -2, static_cast<std::int64_t>(along));
}

}  // namespace

Expr matmul(const Expr& a, const Expr& b) {
  if (a.ndim() == 0 || b.ndim() == 0 ||
      a.shape().back() != (b.ndim() == 1 ? b.size() : rows_of(b))) {
    refuse("matmul cannot multiply the shapes {} and {}", to_text(a.shape()), to_text(b.shape()));
  }
  const DType dtype = common_type(a, b);
  Expr product = multiply_matrices((a.ndim() == 1 ? expand_dims(a, 0) : a).astype(dtype),
                                   (b.ndim() == 1 ? expand_dims(b, 1) : b).astype(dtype));
  if (a.ndim() == 1) product = squeeze(product, -2);
  return b.ndim() == 1 ? squeeze(product, -1) : product;
}

Expr dot(const Expr& a, const Expr& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  if (b.ndim() > 2)
    refuse("dot takes up to two axes on its right, not {}; use matmul", to_text(b.shape()));
  return matmul(a, b);
}

Expr solve(const Expr& a, const Expr& b) {
  if (a.ndim() < 2 || b.ndim() == 0 || rows_of(a) != a.shape().back() ||
      rows_of(a) != (b.ndim() == 1 ? b.size() : rows_of(b))) {
    refuse("solve needs a square matrix and as many rows beside it, not the shapes {} and {}",
           to_text(a.shape()), to_text(b.shape()));
  }
  const Expr sides = (b.ndim() == 1 ? expand_dims(b, 1) : b).astype(DType::float64);
  const Shape batch = common_batch("solve", a, sides);
  const Expr all_sides = for_batch(sides, batch);
  const Expr answers =
      apply_primitive(Solve{rows_of(a), sides.shape().back()},
                      {for_batch(a.astype(DType::float64), batch).node(), all_sides.node()},
                      {{DType::float64, all_sides.shape()}})[0];
  evaluate({answers});
  const bool is_single = a.dtype() == DType::float32 && b.dtype() == DType::float32;
  return (b.ndim() == 1 ? squeeze(answers, -1) : answers)
      .astype(is_single ? DType::float32 : DType::float64);
}

Expr fft(const Expr& real, const Expr& imag, std::int64_t axis) {
  return transform(real, imag, axis, false);
}

Expr ifft(const Expr& real, const Expr& imag, std::int64_t axis) {
  return transform(real, imag, axis, true);
}

}  // namespace inspan
