#include <algorithm>

#include "array/language/complex_maths.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

/// Below this many multiplications, packing a matrix costs more than it saves.
constexpr std::size_t kSmallProduct = 256;
constexpr std::size_t kShortestLine = 32;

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
  return lazy::is_in_memory(source != nullptr ? *source : *matrices.node());
}

Expr multiply_matrices(const Expr& a, const Expr& b) {
  const Shape batch = common_batch("matmul", a, b);
  const std::size_t rows = rows_of(a);
  const std::size_t depth = rows_of(b);
  const std::size_t columns = b.shape().back();
  // The CPU has loops for short lines too, where a device does better with a reduction.
  const bool on_host = is_float(a.dtype()) && is_for_host(a) && is_for_host(b);
  const std::size_t shortest = on_host ? 2 : kShortestLine;
  if (rows == 1 && columns >= shortest && is_in_memory(b)) {
    return transposed(multiply_matrices(transposed(b), transposed(a)));
  }
  // Any other product with a vector is a reduction, which fuses with what makes the matrix.
  const bool is_thin =
      columns == 1 ? std::min(rows, depth) < shortest || !is_in_memory(a) : rows == 1;
  const bool is_small = rows * depth <= kSmallProduct / std::max(columns, 1UL) &&
                        !(on_host && depth > 1 && is_in_memory(a) && is_in_memory(b));
  if (!is_float(a.dtype()) || is_thin || is_small || a.size() == 0 || b.size() == 0) {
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

/// Of one type. Complex ones take four real products.
Expr multiply_in_any_type(const Expr& a, const Expr& b) {
  const DType dtype = a.dtype();
  if (!is_complex(dtype)) {
    const DType basic = basic_type(dtype);
    return multiply_matrices(a.astype(basic), b.astype(basic)).astype(dtype);
  }
  const Parts left(a);
  const Parts right(b);
  return make_complex(multiply_matrices(left.re, right.re) - multiply_matrices(left.im, right.im),
                      multiply_matrices(left.re, right.im) + multiply_matrices(left.im, right.re));
}

/// As a real system of twice the size.
Expr solve_complex(const Expr& a, const Expr& sides) {
  const Parts matrix(a, DType::complex128);
  const Parts right(sides, DType::complex128);
  const Expr both = solve(
      concatenate(
          {concatenate({matrix.re, -matrix.im}, -1), concatenate({matrix.im, matrix.re}, -1)}, -2),
      concatenate({right.re, right.im}, -2));
  const std::size_t axis = both.ndim() - 2;
  return make_complex(part_of(both, axis, {0, rows_of(a)}),
                      part_of(both, axis, {rows_of(a), 2 * rows_of(a)}));
}

Expr solve_real(const Expr& a, const Expr& sides) {
  const Shape batch = common_batch("solve", a, sides);
  const Expr all_sides = for_batch(sides.astype(DType::float64), batch);
  Expr answers =
      apply_primitive(Solve{rows_of(a), sides.shape().back()},
                      {for_batch(a.astype(DType::float64), batch).node(), all_sides.node()},
                      {{DType::float64, all_sides.shape()}})[0];
  compute_now({answers});
  return answers;
}

}  // namespace

Expr matmul(const Expr& a, const Expr& b) {
  if (a.ndim() == 0 || b.ndim() == 0 ||
      a.shape().back() != (b.ndim() == 1 ? b.size() : rows_of(b))) {
    refuse("matmul cannot multiply the shapes {} and {}", to_text(a.shape()), to_text(b.shape()));
  }
  const DType dtype = common_type(a, b);
  if (a.ndim() == 1 && b.ndim() == 1 && is_float(dtype) && is_basic(dtype)) return sum(a * b);
  Expr product = multiply_in_any_type((a.ndim() == 1 ? expand_dims(a, 0) : a).astype(dtype),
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
  const bool is_square = a.ndim() >= 2 && rows_of(a) == a.shape().back();
  if (!is_square || b.ndim() == 0 || rows_of(a) != (b.ndim() == 1 ? b.size() : rows_of(b))) {
    fail(Misuse::Of::matrix,
         "solve needs a square matrix and as many rows beside it, not the shapes {} and {}",
         to_text(a.shape()), to_text(b.shape()));
  }
  const DType dtype = promote(linear_algebra_type(a.dtype()), linear_algebra_type(b.dtype()));
  const Expr sides = b.ndim() == 1 ? expand_dims(b, 1) : b;
  const Expr answers = is_complex(dtype) ? solve_complex(a, sides) : solve_real(a, sides);
  return (b.ndim() == 1 ? squeeze(answers, -1) : answers).astype(dtype);
}

Expr inv(const Expr& a) {
  if (a.ndim() < 2 || rows_of(a) != a.shape().back())
    fail(Misuse::Of::matrix, "inv needs a square matrix, not the shape {}", to_text(a.shape()));
  return solve(a, eye(rows_of(a), real_type(linear_algebra_type(a.dtype()))));
}

}  // namespace inspan
