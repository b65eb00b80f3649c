// Products whose rows of the output fit a few vectors, so that packing would take longer than they
// do: small matrices, and a tall matrix's transpose times anything.

#include <algorithm>
#include <array>
#include <utility>

#include "array/primitives/matmul/gemm.h"
#include "core/memory/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/primitives/matmul/narrow_products.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMostVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;  // It has twice the registers.
/// A single row has fewer sums, and needs as many to hide their latency.
constexpr std::size_t kMostVectorsOfOneRow = 8;
/// Sums start anew after this many terms, which bounds their error and stays in the first cache.
constexpr std::size_t kRunTerms = 128;
/// A longer depth is cut into parts for the threads. Their number does not move the cuts.
constexpr std::size_t kPartTerms = 8192;

/// kRows by `width` of the output, from `column` on. The last vector overlaps the one before.
template <std::size_t kRows, std::size_t kVectors, class D, class T = hn::TFromD<D>>
HWY_INLINE void multiply_block(const Gemm& product, std::size_t row, std::size_t column,
                               std::size_t width, Range depths, bool adds) {
  const D d;
  const std::size_t line_stride = product.left.line_stride;
  const auto place = [&](std::size_t at) {
    return at + 1 < kVectors ? at * hn::Lanes(d) : width - hn::Lanes(d);
  };
  const T* left = reinterpret_cast<const T*>(product.left.first) + row * line_stride +
                  depths.begin * product.left.depth_stride;
  const T* right = reinterpret_cast<const T*>(product.right.first) +
                   depths.begin * product.right.depth_stride + column;
  T* const output = reinterpret_cast<T*>(product.output) + row * product.columns + column;
  std::array<hn::Vec<D>, kRows * kVectors> sums;
#pragma GCC unroll 16
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t k = depths.begin; k < depths.end;
       ++k, left += product.left.depth_stride, right += product.right.depth_stride) {
#pragma GCC unroll 16
    for (std::size_t at = 0; at < sums.size(); ++at)
      sums[at] = hn::MulAdd(hn::Set(d, left[at / kVectors * line_stride]),
                            hn::LoadU(d, right + place(at % kVectors)), sums[at]);
  }
  const auto to = [&](std::size_t at) {
    return output + at / kVectors * product.columns + place(at % kVectors);
  };
  if (adds) {
#pragma GCC unroll 16
    for (std::size_t at = 0; at < sums.size(); ++at)
      sums[at] = hn::Add(hn::LoadU(d, to(at)), sums[at]);
  }
#pragma GCC unroll 16
  for (std::size_t at = 0; at < sums.size(); ++at) hn::StoreU(sums[at], d, to(at));
}

struct Series {
  Gemm first;
  std::size_t batch;
  std::size_t left_step;
  std::size_t right_step;
};

template <std::size_t kVectors, class D>
HWY_NOINLINE void multiply_columns(const Series& series, std::size_t column, std::size_t width) {
  Gemm product = series.first;
  for (std::size_t done = 0; done < series.batch; ++done) {
    for (std::size_t near = 0; near < product.depth; near += kRunTerms) {
      const Range depths{near, std::min(product.depth, near + kRunTerms)};
      std::size_t row = 0;
      if constexpr (kVectors <= kMostVectors) {
        for (; row + 4 <= product.rows; row += 4)
          multiply_block<4, kVectors, D>(product, row, column, width, depths, near > 0);
      }
      for (; row < product.rows; ++row)
        multiply_block<1, kVectors, D>(product, row, column, width, depths, near > 0);
    }
    product.left.first += series.left_step;
    product.right.first += series.right_step;
    product.output += product.rows * product.columns * sizeof(hn::TFromD<D>);
  }
}

/// With the widest vectors that the columns from `column` on fill.
template <class D>
void multiply_from(const Series& series, std::size_t column) {
  constexpr std::size_t kWidth = hn::MaxLanes(D());
  constexpr bool kIsWidest = kWidth == HWY_LANES(hn::TFromD<D>);
  const std::size_t most = series.first.rows < 4 ? kMostVectorsOfOneRow : kMostVectors;
  const std::size_t width = std::min(series.first.columns - column, most * kWidth);
  if constexpr (kWidth > 1) {
    if (width < kWidth) return multiply_from<hn::Half<D>>(series, column);
  }
  constexpr auto kByVectors = []<std::size_t... kLess>(std::index_sequence<kLess...>) {
    return std::array{multiply_columns<kLess + 1, D>...};
  }(std::make_index_sequence<kIsWidest ? kMostVectorsOfOneRow : 2>());
  kByVectors[ceil_div(width, kWidth) - 1](series, column, width);
  if (column + width < series.first.columns) multiply_from<D>(series, column + width);
}

template <class T>
void multiply_series(const Series& series, Job& job) {
  const Gemm& whole = series.first;
  const std::size_t parts = ceil_div(whole.depth, kPartTerms);
  if (parts == 1) return multiply_from<hn::ScalableTag<T>>(series, 0);
  const std::size_t size = series.batch * whole.rows * whole.columns;
  Buffer<T> sums(parts * size);
  job.parallel_for(parts, 1, [&](Range range) {
    Series part = series;
    const std::size_t near = range.begin * kPartTerms;
    part.first.left.first += near * whole.left.depth_stride * sizeof(T);
    part.first.right.first += near * whole.right.depth_stride * sizeof(T);
    part.first.depth = std::min(kPartTerms, whole.depth - near);
    part.first.output = reinterpret_cast<std::byte*>(&sums[range.begin * size]);
    multiply_from<hn::ScalableTag<T>>(part, 0);
  });
  for (std::size_t at = 0; at < size; ++at) {
    double total = 0;
    for (std::size_t part = 0; part < parts; ++part) total += sums[part * size + at];
    reinterpret_cast<T*>(whole.output)[at] = static_cast<T>(total);
  }
}

void multiply_narrow(const Gemm& first, std::size_t batch, std::size_t left_step,
                     std::size_t right_step, Job& job) {
  const Series series{first, batch, left_step, right_step};
  first.dtype == DType::float32 ? multiply_series<float>(series, job)
                                : multiply_series<double>(series, job);
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void narrow_products(const Gemm& first, std::size_t batch, std::size_t left_step,
                     std::size_t right_step, Job& job) {
  INSPAN_SIMD_TABLE(multiply_narrow)[job.simd()](first, batch, left_step, right_step, job);
}

}  // namespace inspan::lazy
#endif
