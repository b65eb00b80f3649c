// Goto's scheme: panels of both factors are packed so that a tile of the output stays in registers
// while one panel streams from the first cache and the other from the second.

#include "array/primitives/matmul/gemm.h"

#include <algorithm>
#include <array>

#include "core/memory/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/primitives/matmul/gemm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;  // It has twice the registers.
constexpr std::size_t kDepthBlock = 256;
constexpr std::size_t kRightBlockBytes = 256 << 10;
constexpr std::size_t kRowBlock = 256 * kGemmRows;

template <class T>
constexpr std::size_t kTileColumns = kVectors * HWY_LANES(T);

/// Panels of `kWidth` lines, each with the lines' elements side by side. Missing lines are zeros.
template <std::size_t kWidth, class T>
void pack(const Gemm::Factor& factor, Range lines, Range depths, T* HWY_RESTRICT packed) {
  const std::size_t depth = depths.size();
  const T* HWY_RESTRICT first = reinterpret_cast<const T*>(factor.first) +
                                lines.begin * factor.line_stride +
                                depths.begin * factor.depth_stride;
  const std::size_t whole = lines.size() / kWidth * kWidth;
  if (factor.line_stride == 1) {
    for (std::size_t k = 0; k < depth; ++k) {
      for (std::size_t line = 0; line < whole; line += kWidth) {
        hwy::CopyBytes<kWidth * sizeof(T)>(first + k * factor.depth_stride + line,
                                           packed + line * depth + k * kWidth);
      }
    }
  } else {
    for (std::size_t line = 0; line < whole; line += kWidth) {
      for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 16
        for (std::size_t at = 0; at < kWidth; ++at) {
          packed[line * depth + k * kWidth + at] = first[(line + at) * factor.line_stride + k];
        }
      }
    }
  }
  for (std::size_t k = 0; whole < lines.size() && k < depth; ++k) {
    for (std::size_t line = whole; line < whole + kWidth; ++line) {
      packed[whole * depth + k * kWidth + line - whole] =
          line < lines.size() ? first[line * factor.line_stride + k * factor.depth_stride] : T{0};
    }
  }
}

template <class T>
HWY_INLINE void multiply_panels(const T* HWY_RESTRICT left, const T* HWY_RESTRICT right,
                                std::size_t depth, T* HWY_RESTRICT output, std::size_t pitch,
                                bool adds) {
  const hn::ScalableTag<T> d;
  constexpr std::size_t kLanes = HWY_LANES(T);
  std::array<hn::Vec<decltype(d)>, kGemmRows * kVectors> sums;
#pragma GCC unroll 24
  for (std::size_t at = 0; at < sums.size(); ++at) {
    sums[at] = hn::Zero(d);
    __builtin_prefetch(output + at / kVectors * pitch +
                       at % kVectors * (kTileColumns<T> - 1) / (kVectors - 1));
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 24
    for (std::size_t at = 0; at < sums.size(); ++at) {
      sums[at] = hn::MulAdd(hn::Set(d, left[k * kGemmRows + at / kVectors]),
                            hn::Load(d, right + (k * kVectors + at % kVectors) * kLanes), sums[at]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t at = 0; at < sums.size(); ++at) {
    T* to = output + at / kVectors * pitch + at % kVectors * kLanes;
    hn::StoreU(adds ? hn::Add(hn::LoadU(d, to), sums[at]) : sums[at], d, to);
  }
}

/// Of the tile at `output`, only `rows` by `columns` exist.
template <class T>
HWY_NOINLINE void multiply_tile(const T* left, const T* right, std::size_t depth, T* output,
                                std::size_t pitch, std::size_t rows, std::size_t columns,
                                bool adds) {
  constexpr std::size_t kColumns = kTileColumns<T>;
  const bool is_whole = rows >= kGemmRows && columns >= kColumns;
  std::array<T, kGemmRows * kColumns> tile;
  multiply_panels(left, right, depth, is_whole ? output : tile.data(), is_whole ? pitch : kColumns,
                  is_whole && adds);
  for (std::size_t row = 0; !is_whole && row < std::min(rows, kGemmRows); ++row) {
    for (std::size_t column = 0; column < std::min(columns, kColumns); ++column) {
      T& element = output[row * pitch + column];
      element = adds ? element + tile[row * kColumns + column] : tile[row * kColumns + column];
    }
  }
}

template <class T>
void multiply(const Gemm& product, Job& job) {
  constexpr std::size_t kColumns = kTileColumns<T>;
  constexpr std::size_t kColumnBlock = kRightBlockBytes / sizeof(T) / kDepthBlock;
  const std::size_t depth_block = ceil_div(product.depth, ceil_div(product.depth, kDepthBlock));
  Buffer<T> left(round_up(std::min(product.rows, kRowBlock), kGemmRows) * depth_block);
  Buffer<T> right(round_up(std::min(product.columns, kColumnBlock), kColumns) * depth_block);
  for (std::size_t top = 0; top < product.rows; top += kRowBlock) {
    const Range rows{top, std::min(product.rows, top + kRowBlock)};
    for (std::size_t near = 0; near < product.depth; near += depth_block) {
      const Range depths{near, std::min(product.depth, near + depth_block)};
      pack<kGemmRows>(product.left, rows, depths, left.data());
      for (std::size_t side = 0; side < product.columns; side += kColumnBlock) {
        job.checkpoint();
        const Range columns{side, std::min(product.columns, side + kColumnBlock)};
        pack<kColumns>(product.right, columns, depths, right.data());
        for (std::size_t row = rows.begin; row < rows.end; row += kGemmRows) {
          T* output = reinterpret_cast<T*>(product.output) + row * product.columns;
          for (std::size_t column = columns.begin; column < columns.end; column += kColumns) {
            multiply_tile(&left[(row - top) * depths.size()],
                          &right[(column - side) * depths.size()], depths.size(), output + column,
                          product.columns, rows.end - row, columns.end - column, near > 0);
          }
        }
      }
    }
  }
}

void multiply_any(const Gemm& product, Job& job) {
  product.dtype == DType::float32 ? multiply<float>(product, job) : multiply<double>(product, job);
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

void gemm(const Gemm& product, Job& job) {
  INSPAN_SIMD_TABLE(multiply_any)[job.simd()](product, job);
}

}  // namespace inspan::lazy
#endif
