// Each of eval's samples as plain loops.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inspan/eval.h"
#include "ops/conformance.h"

namespace inspan {
namespace {

struct Inputs {
  std::span<const float> a;
  std::span<const float> b;
  std::size_t rows;
  std::size_t columns;
};

template <class T>
Array line_of(const std::vector<T>& values) {
  return Array::copy(values, {values.size()});
}

Array fused(const Inputs& in) {
  std::vector<float> result(in.a.size());
  std::ranges::transform(in.a, in.b, result.begin(), [](float a, float b) {
    return a > b ? a * b + 0.1F : std::floor(b * 0.3F) - a;
  });
  return Array::copy(result, {in.rows, in.columns});
}

Array shifted(const Inputs& in) {
  std::vector<std::int64_t> best;
  for (std::size_t row = 0; row < in.rows; ++row) {
    std::vector<float> sums;
    sums.reserve(in.columns);
    for (std::size_t column = 0; column < in.columns; ++column) {
      sums.push_back(in.a[(row > 0 ? row - 1 : 0) * in.columns + column] +
                     in.b[row * in.columns + (column + 2) % in.columns]);
    }
    best.push_back(std::ranges::max_element(sums) - sums.begin());
  }
  return line_of(best);
}

Array filtered(const Inputs& in) {
  std::vector<std::int64_t> kept;
  for (std::size_t at = 0; at < in.a.size(); ++at) {
    if (in.a[at] > in.b[at]) kept.push_back(static_cast<std::int64_t>(in.a[at]));
  }
  std::ranges::sort(kept);
  std::partial_sum(kept.begin(), kept.end(), kept.begin());
  return line_of(kept);
}

Array counted(const Inputs& in) {
  std::vector<std::int64_t> counts(100);
  for (const float a : in.a) counts[static_cast<std::size_t>(a)] += 1;
  for (const float b : in.b) counts[static_cast<std::size_t>(b)] += 3;
  return line_of(counts);
}

Array multiplied(const Inputs& in) {
  const auto row_of = [&](std::span<const float> matrix, std::size_t row) {
    return &matrix[row * in.columns];
  };
  std::vector<float> products;
  for (std::size_t row = 0; row < 2 * in.rows; ++row) {
    const float* left = row_of(row < in.rows ? in.a : in.b, row % in.rows);
    for (std::size_t other = 0; other < in.rows; ++other) {
      products.push_back(std::inner_product(left, left + in.columns, row_of(in.b, other), 0.0F));
    }
  }
  return Array::copy(products, {2 * in.rows, in.rows});
}

Array weighted(const Inputs& in) {
  std::vector<float> sums(in.rows);
  for (std::size_t at = 0; at < in.a.size(); ++at)
    sums[at / in.columns] += in.a[at] * in.b[at % in.columns];
  return line_of(sums);
}

/// The sample checks identities, which hold at every element.
Array identities(const Inputs& in) {
  const auto truths = std::make_shared<std::vector<std::uint8_t>>(in.a.size(), 1);
  return {DType::boolean, {in.rows, in.columns}, {truths, truths->data()}};
}

}  // namespace

Values eval_reference(const Values& arguments) {
  const std::map<std::string, Array (*)(const Inputs&)> by_beginning = {
      {"where(", fused},      {"argmax", shifted},  {"cumsum", filtered},  {"scatte", counted},
      {"concat", multiplied}, {"a @ b[", weighted}, {"x = a ", identities}};
  const auto& arrays = object_in<NamedArrays>(arguments.at("arrays"));
  const Array a = arrays.at("a");
  const Array b = arrays.at("b");
  const auto plain =
      by_beginning.at(std::get<std::string>(arguments.at("expression")).substr(0, 6));
  return {{"value", plain({a.values<float>(), b.values<float>(), a.shape()[0], a.shape()[1]})}};
}

}  // namespace inspan
