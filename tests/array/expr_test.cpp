// The C++ face of the language. What its functions compute is tested from Python, against NumPy.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "inspan/inspan.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

template <class T>
std::vector<T> values_of(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

TEST(Expr, ReadsLikeNumPy) {
  const std::vector<float> angles = {0, 1, 2};
  const Array b = Array::copy(std::vector<float>{10, 20}, {2, 1});
  const Array result = sin(asarray(angles)) + 4 - 2.0 + b;
  ASSERT_EQ(result.shape(), Shape({2, 3}));
  EXPECT_FLOAT_EQ(result.values<float>()[5], std::sin(2.0F) + 22);
  EXPECT_EQ(sum(b * b).item(), 500);
}

TEST(Expr, OnlyBorrowingSeesALaterChangeAndNoComputedResultDoes) {
  std::vector<float> buffer = {1, 2};
  const Expr copied = asarray(buffer) * 1;
  const Expr borrowed = Array::borrow(std::span<const float>(buffer), {2});
  const Array computed = power(borrowed, 1);
  buffer[0] = 7;
  EXPECT_EQ(values_of<float>(copied), std::vector<float>({1, 2}));
  EXPECT_EQ(values_of<float>(computed), std::vector<float>({1, 2}));
  EXPECT_EQ(values_of<float>(borrowed + 1), std::vector<float>({8, 3}));
}

TEST(Expr, DividesAsPythonDoes) {
  Expr x = array(std::vector<std::int32_t>{-7, 7});
  EXPECT_EQ(values_of<double>(x / 2), std::vector<double>({-3.5, 3.5}));
  x %= 3U;
  EXPECT_EQ(values_of<std::int32_t>(x), std::vector<std::int32_t>({2, 1}));
  EXPECT_TRUE(all(x > 0 && !(x == 3)).item<bool>());
}

TEST(Expr, TakesEveryKindOfIndexAndAxis) {
  const Expr x = arange(24).reshape({2, -1, 4});
  using Numbers = std::vector<std::int64_t>;
  EXPECT_EQ(values_of<std::int64_t>(x(1, Slice{.step = -2}, std::size_t{3})), Numbers({23, 15}));
  EXPECT_EQ(x(Ellipsis(), NewAxis(), 0).shape(), Shape({2, 3, 1}));
  EXPECT_EQ(values_of<std::int64_t>(x[x > 21]), Numbers({22, 23}));
  EXPECT_EQ(values_of<std::int64_t>(max(x, {0, 2})), Numbers({15, 19, 23}));
  EXPECT_EQ(sum(x, 0).shape(), Shape({3, 4}));
  EXPECT_EQ(sum(x, {}, true).shape(), Shape({1, 1, 1}));
  EXPECT_EQ(argmax(x, 0).shape(), Shape({3, 4}));
  EXPECT_EQ(sort(x, {}).shape(), Shape({24}));
}

TEST(Expr, ThrowsWhereTheMistakeIsWritten) {
  EXPECT_TRUE(
      fails(ErrorCode::invalid_argument, "(2, 3) and (4,)", [] { zeros({2, 3}) + ones({4}); }));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_argument, "shape (2,)", [] { std::ignore = ones({2}).item(); }));
  EXPECT_TRUE(
      fails(ErrorCode::unknown_device, "cuda:9", [] { const Using scope({.devices = "cuda:9"}); }));
}

TEST(Expr, UsesTheInnermostOptions) {
  const Using outer({.profile = true});
  {
    const Using inner({.threads = 1});
    EXPECT_FALSE(evaluate({arange(5) * 2}).run.profile.has_value());
  }
  EXPECT_TRUE(evaluate({arange(5) * 2}).run.profile.has_value());
}

TEST(Expr, CanBeComputedAfterACancelledTry) {
  const Expr total = sum(arange(100000));
  std::stop_source stop;
  {
    const Using scope({.stop = stop.get_token()});
    stop.request_stop();
    EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled", [&] { evaluate({total}); }));
  }
  EXPECT_EQ(total.item(), 4999950000);
}

TEST(Expr, HoldsNarrowAndComplexNumbers) {
  const std::vector<std::int16_t> shorts = {-300, 200};
  const Array squares = asarray(shorts) * asarray(shorts);
  EXPECT_EQ(squares.values<std::int16_t>()[0], 90000 - 65536);
  const std::vector<std::complex<float>> pairs = {{3, 4}, {0, 2}};
  const Array products = asarray(pairs) * conj(asarray(pairs)) + asarray(pairs);
  EXPECT_EQ(products.values<std::complex<float>>()[0], std::complex<float>(28, 4));
  EXPECT_EQ(Expr(2049.0).astype(DType::float16).item(), 2048);
}

TEST(Expr, IsAssignedToWithoutChangingItsCopies) {
  Expr a = arange(6).reshape({2, 3}).eval();
  const Expr before = a;
  a.assign({Slice{}, Slice{1}}, 10 * a(Slice{}, Slice{0, 2}));
  a.assign({a == 0}, -1);
  EXPECT_TRUE(
      std::ranges::equal(a.eval().values<std::int64_t>(), std::array{-1, -1, 10, 3, 30, 40}));
  EXPECT_EQ(sum(before).item(), 15);
}

TEST(Expr, IsAlsoReadFromText) {
  const EvalResult result = eval("mean(x) * k", {{"x", arange(5)}, {"k", 1.5}});
  EXPECT_EQ(result.value.values<double>()[0], 3);
}

}  // namespace
}  // namespace inspan
