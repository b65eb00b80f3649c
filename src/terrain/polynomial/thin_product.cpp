#include "terrain/polynomial/thin_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "terrain/polynomial/thin_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;
constexpr std::size_t kLanes = hn::MaxLanes(Doubles());
constexpr std::size_t kRowsAtOnce =
    kLanes == 8 ? 8 : 4;  // With three vectors, fills the registers.

template <std::size_t kRows, std::size_t kVectors>
HWY_NOINLINE void fill_block(const ThinProduct& product, std::size_t top, std::size_t column) {
  const Doubles d;
  const double* left = product.left + top * product.left_stride;
  const double* right = product.right + column;
  double* output = product.output + top * product.output_stride + column;
  const auto place = [&](std::size_t at) {
    return at / kVectors * product.output_stride + at % kVectors * kLanes;
  };
  hn::Vec<Doubles> sums[kRows * kVectors];
#pragma GCC unroll 24
  for (std::size_t at = 0; at < kRows * kVectors; ++at) {
    sums[at] = product.adds ? hn::LoadU(d, output + place(at)) : hn::Zero(d);
  }
  for (std::size_t step = 0; step < product.depth; ++step, right += product.right_stride) {
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kRows * kVectors; ++at) {
      sums[at] = hn::MulAdd(hn::Set(d, left[at / kVectors * product.left_stride + step]),
                            hn::LoadU(d, right + at % kVectors * kLanes), sums[at]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t at = 0; at < kRows * kVectors; ++at) hn::StoreU(sums[at], d, output + place(at));
}

template <std::size_t kVectors>
void fill_columns(const ThinProduct& product, std::size_t column) {
  std::size_t top = 0;
  for (; top + kRowsAtOnce <= product.rows; top += kRowsAtOnce) {
    fill_block<kRowsAtOnce, kVectors>(product, top, column);
  }
  for (; top < product.rows; ++top) fill_block<1, kVectors>(product, top, column);
}

void fill_product(const ThinProduct& product) {
  std::size_t column = 0;
  for (; column + 2 * kLanes < product.columns; column += 3 * kLanes) {
    fill_columns<3>(product, column);
  }
  if (column + kLanes < product.columns) return fill_columns<2>(product, column);
  if (column < product.columns) fill_columns<1>(product, column);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void multiply(const ThinProduct& product, SimdTarget simd) {
  INSPAN_SIMD_TABLE(fill_product)[simd](product);
}

}  // namespace inspan
#endif
