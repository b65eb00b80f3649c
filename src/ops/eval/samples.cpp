#include "ops/eval/samples.h"

#include "array/fused/samples.h"
#include "core/memory/buffer.h"
#include "inspan/eval.h"

namespace inspan {
namespace {

/// Whole numbers from 0 to 99.
Expr whole_floats(const Shape& shape, std::size_t seed) {
  Buffer<float> values(shape[0] * shape[1]);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = static_cast<float>(lazy::scrambled(at + (seed << 32), 100));
  }
  return asarray(std::move(values).into_array(shape));
}

Sample sample(std::string name, std::string expression, const Shape& shape) {
  const NamedArrays arrays = {{"a", whole_floats(shape, 1)}, {"b", whole_floats(shape, 2)}};
  return {std::move(name),
          {{"expression", std::move(expression)}, {"arrays", Object(arrays)}},
          shape[0] * shape[1] < 10000};
}

}  // namespace

std::vector<Sample> eval_samples() {
  const Shape small = {33, 37};
  const char* const fused = "where(a > b, a * b + 0.1, floor(b * 0.3) - a)";
  return {
      sample("fused", fused, small),
      sample("fused, 4M", fused, {2048, 2048}),
      sample("shifts and argmax", "argmax(shift(a, 1, 0) + shift(b, -2, 1, 'wrap'), axis=1)",
             small),
      sample("filter, sort and scan", "cumsum(sort(int32(a)[a > b]))", small),
      sample("count and scatter", "scatter(bincount(int32(a).ravel()), int32(b), 3, 'add')", small),
      sample("matmul", "concatenate([a, b]) @ b.T", small),
      sample("matrix and vector", "a @ b[0]", small),
      sample("functions",
             "x = a / 64 + 0.01; abs(sin(x)**2 + cos(x)**2 + exp(log(x)) / x + erf(x) + erfc(x) - "
             "3) < 1e-5",
             small),
  };
}

}  // namespace inspan
