#include "array/language/build.h"
#include "array/primitives/primitives.h"

namespace inspan {

using namespace lazy;

namespace {

using Kind = Decomposition::Kind;
using Vectors = Decomposition::Vectors;

/// Works in float64 or complex128, as NumPy does, and gives the input's precision.
std::vector<Expr> decompose(const Expr& a, Kind kind, Vectors vectors = Vectors::none) {
  const bool may_be_oblong = kind == Kind::qr || kind == Kind::svd;
  const Shape& given = a.shape();
  Decomposition work{kind, vectors, is_complex(a.dtype()) ? DType::complex128 : DType::float64};
  if (a.ndim() < 2 || (!may_be_oblong && given[a.ndim() - 2] != given.back())) {
    fail(Misuse::Of::matrix, "{} needs a {}matrix, not the shape {}", work.name(),
         may_be_oblong ? "" : "square ", to_text(given));
  }
  work.rows = given[a.ndim() - 2];
  work.columns = given.back();
  std::vector<ArrayType> outputs = work.outputs();
  for (ArrayType& output : outputs)
    output.shape.insert(output.shape.begin(), given.begin(), given.end() - 2);

  std::vector<Expr> results;
  if (a.size() > 0) {
    results = build_outputs(std::make_shared<PrimitiveOf<Decomposition>>(work),
                            {a.astype(work.dtype).node()}, outputs);
    compute_now(results);
  }
  for (std::size_t at = results.size(); at < outputs.size(); ++at) {
    // Of an empty matrix, what is not empty is a unit matrix or the determinant 1.
    const auto& [dtype, shape] = outputs[at];
    const bool is_unit = shape.size() == a.ndim() && element_count(shape) > 0;
    results.push_back(full(shape, is_unit ? eye(shape.back()) : Expr(at == 0), dtype));
  }
  const bool is_single = real_type(linear_algebra_type(a.dtype())) == DType::float32;
  for (Expr& result : results) {
    // The determinant is made from its logarithm, which needs all its digits until then.
    if (is_single && kind != Kind::determinant)
      result = result.astype(is_complex(result.dtype()) ? DType::complex64 : DType::float32);
  }
  return results;
}

std::pair<Expr, Expr> as_pair(const std::vector<Expr>& both) {
  return {both[0], both[1]};
}

}  // namespace

Expr cholesky(const Expr& a) {
  return decompose(a, Kind::cholesky)[0];
}

std::pair<Expr, Expr> slogdet(const Expr& a) {
  const auto [sign, logarithm] = as_pair(decompose(a, Kind::determinant));
  const DType dtype = linear_algebra_type(a.dtype());
  return {sign.astype(dtype), logarithm.astype(real_type(dtype))};
}

Expr det(const Expr& a) {
  const auto [sign, logarithm] = as_pair(decompose(a, Kind::determinant));
  return (sign * exp(logarithm)).astype(linear_algebra_type(a.dtype()));
}

std::pair<Expr, Expr> qr(const Expr& a, bool is_complete) {
  return as_pair(decompose(a, Kind::qr, is_complete ? Vectors::all : Vectors::needed));
}

std::array<Expr, 3> svd(const Expr& a, bool full_matrices) {
  const std::vector<Expr> parts =
      decompose(a, Kind::svd, full_matrices ? Vectors::all : Vectors::needed);
  return {parts[1], parts[0], parts[2]};
}

Expr svdvals(const Expr& a) {
  return decompose(a, Kind::svd)[0];
}

std::pair<Expr, Expr> eigh(const Expr& a) {
  return as_pair(decompose(a, Kind::eigh, Vectors::all));
}

Expr eigvalsh(const Expr& a) {
  return decompose(a, Kind::eigh)[0];
}

std::pair<Expr, Expr> eig(const Expr& a) {
  return as_pair(decompose(a, Kind::eig, Vectors::all));
}

Expr eigvals(const Expr& a) {
  return decompose(a, Kind::eig)[0];
}

}  // namespace inspan
