#include "terrain/polynomial/row_loops.h"

#include "array/primitives/matmul/gemm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "terrain/polynomial/row_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

HWY_INLINE bool is_finite(double value) {
  return __builtin_fabs(value) <= 1.7976931348623157e308;
}

template <class T, bool kIsWeighted>
CellTotals weigh(const Cells& cells, double base, double* HWY_RESTRICT weights,
                 double* HWY_RESTRICT weighted) {
  const T* heights = reinterpret_cast<const T*>(cells.heights);
  const double* given = cells.weights;
  const std::size_t size = cells.count;
  double count = 0;
  double squares = 0;
#pragma omp simd reduction(+ : count, squares) simdlen(16)
  for (std::size_t at = 0; at < size; ++at) {
    const double above = heights[at] - base;
    const double own = kIsWeighted ? given[at] : 1.0;
    const double weight = is_finite(above) ? own : 0.0;
    const double height = is_finite(above) ? above : 0.0;
    weights[at] = weight;
    weighted[at] = weight * height;
    count += weight > 0 ? 1.0 : 0.0;
    squares += weight * height * height;
  }
  return {count, squares};
}

template <class T, bool kIsWeighted>
double misfit(const Cells& cells, double base, const double* fitted) {
  const T* heights = reinterpret_cast<const T*>(cells.heights);
  const double* given = cells.weights;
  const std::size_t size = cells.count;
  double squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(16)
  for (std::size_t at = 0; at < size; ++at) {
    const double above = heights[at] - base;
    const double residual = above - fitted[at];
    const double square = (kIsWeighted ? given[at] : 1.0) * residual * residual;
    squares += is_finite(above) ? square : 0.0;
  }
  return squares;
}

template <class T>
double fold(const Cells& left, const Cells& right, double base, double* HWY_RESTRICT sums,
            double* HWY_RESTRICT differences) {
  const std::size_t size = left.count;
  const T* forward = reinterpret_cast<const T*>(left.heights);
  const T* backward = reinterpret_cast<const T*>(right.heights) + size - 1;
  double squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(16)
  for (std::size_t at = 0; at < size; ++at) {
    const double one = forward[at] - base;
    const double other = *(backward - at) - base;
    sums[at] = one + other;
    differences[at] = one - other;
    squares += one * one + other * other;
  }
  return squares;
}

double fold_any(const Cells& left, const Cells& right, double base, double* sums,
                double* differences) {
  return (left.dtype == DType::float32 ? fold<float> : fold<double>)(left, right, base, sums,
                                                                     differences);
}

void unfold_row(double* HWY_RESTRICT even, const double* HWY_RESTRICT odd,
                double* HWY_RESTRICT mirrored, std::size_t count) {
#pragma omp simd
  for (std::size_t at = 0; at < count; ++at) {
    mirrored[count - 1 - at] = even[at] - odd[at];
    even[at] += odd[at];
  }
}

CellTotals weigh_any(const Cells& cells, double base, double* weights, double* weighted) {
  const bool is_single = cells.dtype == DType::float32;
  if (cells.weights != nullptr) {
    return (is_single ? weigh<float, true> : weigh<double, true>)(cells, base, weights, weighted);
  }
  return (is_single ? weigh<float, false> : weigh<double, false>)(cells, base, weights, weighted);
}

double misfit_any(const Cells& cells, double base, const double* fitted) {
  const bool is_single = cells.dtype == DType::float32;
  if (cells.weights != nullptr) {
    return (is_single ? misfit<float, true> : misfit<double, true>)(cells, base, fitted);
  }
  return (is_single ? misfit<float, false> : misfit<double, false>)(cells, base, fitted);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

CellTotals weigh_cells(const Cells& cells, double base, double* weights, double* weighted,
                       SimdTarget simd) {
  return INSPAN_SIMD_TABLE(weigh_any)[simd](cells, base, weights, weighted);
}

double misfit_of_cells(const Cells& cells, double base, const double* fitted, SimdTarget simd) {
  return INSPAN_SIMD_TABLE(misfit_any)[simd](cells, base, fitted);
}

double fold_cells(const Cells& left, const Cells& right, double base, double* sums,
                  double* differences, SimdTarget simd) {
  return INSPAN_SIMD_TABLE(fold_any)[simd](left, right, base, sums, differences);
}

void unfold(double* even, const double* odd, double* mirrored, std::size_t count, SimdTarget simd) {
  INSPAN_SIMD_TABLE(unfold_row)[simd](even, odd, mirrored, count);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the cast.
void multiply(Factor left, Factor right, double* output, std::size_t rows, std::size_t depth,
              std::size_t columns, Job& job) {
  const auto of = [](Factor factor) {
    return lazy::Gemm::Factor{reinterpret_cast<const std::byte*>(factor.first), factor.line,
                              factor.depth};
  };
  lazy::gemm({DType::float64, of(left), of(right), reinterpret_cast<std::byte*>(output), rows,
              depth, columns},
             job);
}

}  // namespace inspan
#endif
