// A matrix times one column, which waits for memory and so gains nothing from packing.

#include <algorithm>
#include <array>

#include "array/primitives/matmul/gemm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/primitives/matmul/gemv.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lines of the matrix that are read side by side.
constexpr std::size_t kLines = 4;
/// Sums start anew after this many terms in a lane, which bounds their error.
constexpr std::size_t kTerms = 256;
constexpr std::size_t kMaxOutputs = 2048;

template <std::size_t kRows, class T>
void dot_rows(const T* matrix, const T* column, std::size_t depth, T* output) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t kLanes = HWY_LANES(T);
  std::array<double, kRows> totals{};
  const std::size_t whole = depth / kLanes * kLanes;
  for (std::size_t near = 0; near < whole; near += kTerms * kLanes) {
    std::array<hn::Vec<decltype(d)>, kRows> sums;
    sums.fill(hn::Zero(d));
    const std::size_t far = std::min(whole, near + kTerms * kLanes);
#pragma GCC unroll 2
    for (std::size_t k = near; k < far; k += kLanes) {
#pragma GCC unroll 8
      for (std::size_t row = 0; row < kRows; ++row) {
        sums[row] =
            hn::MulAdd(hn::LoadU(d, matrix + row * depth + k), hn::LoadU(d, column + k), sums[row]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; ++row)
      totals[row] += hn::GetLane(hn::SumOfLanes(d, sums[row]));
  }
  for (std::size_t row = 0; row < kRows; ++row) {
    for (std::size_t k = whole; k < depth; ++k) totals[row] += matrix[row * depth + k] * column[k];
    output[row] = static_cast<T>(totals[row]);
  }
}

/// Rows of a few vectors, of which the last overlaps the one before.
template <class D, class T = hn::TFromD<D>>
void dot_short_rows(const T* matrix, const T* column, std::size_t rows, std::size_t depth,
                    T* HWY_RESTRICT output) {
  const D d;
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  if constexpr (kLanes > 1) {
    if (depth < kLanes) return dot_short_rows<hn::Half<D>>(matrix, column, rows, depth, output);
  }
  constexpr std::size_t kPrefetchBytes = 4096;
  const std::size_t last = depth - kLanes;
  const auto is_again = hn::FirstN(d, round_up(depth, kLanes) - depth);
  const auto last_weights = hn::LoadU(d, column + last);
  // As many rows as lanes, so that adding neighbours again and again leaves a vector of their sums.
  // Past the end the last row is repeated, so that each is summed in the same way.
  for (std::size_t row = 0; row < rows; row += kLanes) {
    std::array<const T*, kLanes> firsts;
    std::array<hn::Vec<D>, kLanes> sums;
#pragma GCC unroll 16
    for (std::size_t at = 0; at < kLanes; ++at) {
      firsts[at] = matrix + std::min(row + at, rows - 1) * depth;
      sums[at] =
          hn::IfThenZeroElse(is_again, hn::Mul(hn::LoadU(d, firsts[at] + last), last_weights));
    }
    for (std::size_t k = 0; k < last; k += kLanes) {
#pragma GCC unroll 16
      for (std::size_t at = 0; at < kLanes; ++at)
        sums[at] = hn::MulAdd(hn::LoadU(d, firsts[at] + k), hn::LoadU(d, column + k), sums[at]);
    }
    for (std::size_t line = 0; line < kLanes * depth * sizeof(T); line += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(firsts[0]) + line + kPrefetchBytes);
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kLanes > 1) {
#pragma GCC unroll 4
      for (std::size_t pairs = kLanes / 2; pairs > 0; pairs /= 2) {
#pragma GCC unroll 8
        for (std::size_t at = 0; at < pairs; ++at)
          sums[at] = hn::Add(hn::ConcatEven(d, sums[2 * at + 1], sums[2 * at]),
                             hn::ConcatOdd(d, sums[2 * at + 1], sums[2 * at]));
      }
    }
#endif
    std::array<T, kLanes> ending;
    hn::StoreU(sums[0], d, row + kLanes <= rows ? output + row : ending.data());
    if (row + kLanes > rows) std::copy_n(ending.begin(), rows - row, output + row);
  }
}

template <std::size_t kCount, class T>
void add_lines(const T* lines, std::size_t pitch, const T* weights, T* HWY_RESTRICT sums,
               std::size_t width) {
  std::array<T, kCount> own;
  std::copy_n(weights, kCount, own.begin());
  const auto add_at = [&](auto d, std::size_t at) HWY_ATTR {
    auto sum = hn::LoadU(d, sums + at);
#pragma GCC unroll 8
    for (std::size_t line = 0; line < kCount; ++line) {
      sum = hn::MulAdd(hn::LoadU(d, lines + line * pitch + at), hn::Set(d, own[line]), sum);
    }
    hn::StoreU(sum, d, sums + at);
  };
  std::size_t at = 0;
  for (; at + HWY_LANES(T) <= width; at += HWY_LANES(T)) add_at(hn::ScalableTag<T>(), at);
  for (; at < width; ++at) add_at(hn::CappedTag<T, 1>(), at);
}

template <class T>
void multiply(const Gemm& product, Job& job) {
  const auto* matrix = reinterpret_cast<const T*>(product.left.first);
  const auto* column = reinterpret_cast<const T*>(product.right.first);
  auto* output = reinterpret_cast<T*>(product.output);
  const std::size_t depth = product.depth;
  const std::size_t pitch = product.left.depth_stride;
  if (pitch == 1 && depth <= kTerms)
    return dot_short_rows<hn::ScalableTag<T>>(matrix, column, product.rows, depth, output);
  if (pitch == 1) {
    std::size_t row = 0;
    for (; row + kLines <= product.rows; row += kLines)
      dot_rows<kLines>(matrix + row * depth, column, depth, output + row);
    for (; row < product.rows; ++row)
      dot_rows<1>(matrix + row * depth, column, depth, output + row);
    return;
  }
  std::fill_n(output, product.rows, T{0});
  std::array<T, kMaxOutputs> sums;
  for (std::size_t first = 0; first < product.rows; first += kMaxOutputs) {
    const std::size_t width = std::min(kMaxOutputs, product.rows - first);
    for (std::size_t k = 0; k < depth; job.checkpoint()) {
      const std::size_t end = std::min(depth, k + kTerms);
      std::fill_n(sums.begin(), width, T{0});
      for (; k + kLines <= end; k += kLines)
        add_lines<kLines>(matrix + k * pitch + first, pitch, column + k, sums.data(), width);
      for (; k < end; ++k)
        add_lines<1>(matrix + k * pitch + first, pitch, column + k, sums.data(), width);
      for (std::size_t at = 0; at < width; ++at) output[first + at] += sums[at];
    }
  }
}

void multiply_by_column(const Gemm& product, Job& job) {
  product.dtype == DType::float32 ? multiply<float>(product, job) : multiply<double>(product, job);
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void gemv(const Gemm& product, Job& job) {
  INSPAN_SIMD_TABLE(multiply_by_column)[job.simd()](product, job);
}

}  // namespace inspan::lazy
#endif
