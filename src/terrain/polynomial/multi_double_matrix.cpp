#include "terrain/polynomial/multi_double_matrix.h"

#include <algorithm>

#include "terrain/polynomial/thin_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "terrain/polynomial/multi_double_matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler turns each loop over a pack's lanes into vectors of the target's width.

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = MultiDoubleSpan::kLanes;

template <int N>
HWY_INLINE MultiDouble<N> load(const double* lane) {
  MultiDouble<N> number;
  for (std::size_t word = 0; word < N; ++word) number.words[word] = lane[word * kLanes];
  return number;
}

template <int N>
HWY_INLINE void store(const MultiDouble<N>& number, double* lane) {
  for (std::size_t word = 0; word < N; ++word) lane[word * kLanes] = number.words[word];
}

template <int N>
HWY_NOINLINE void add_scaled_in(double* HWY_RESTRICT sums, const double* HWY_RESTRICT other,
                                const MultiDouble<N> factor, std::size_t packs) {
  for (std::size_t pack = 0; pack < packs; ++pack, sums += N * kLanes, other += N * kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      MultiDouble<N> sum = load<N>(sums + lane);
      sum.add_product(load<N>(other + lane), factor);
      store(sum, sums + lane);
    }
  }
}

/// With a step of 0, all packs are added to one.
template <int N, std::size_t kStep>
HWY_NOINLINE void add_products_in(double* HWY_RESTRICT sums, const double* HWY_RESTRICT left,
                                  const double* HWY_RESTRICT right, std::size_t packs) {
  for (std::size_t pack = 0; pack < packs; ++pack) {
    double* own = sums + pack * kStep * N * kLanes;
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      MultiDouble<N> sum = load<N>(own + lane);
      sum.add_product(load<N>(left + pack * N * kLanes + lane),
                      load<N>(right + pack * N * kLanes + lane));
      store(sum, own + lane);
    }
  }
}

template <int N>
HWY_NOINLINE void normalize_in(double* HWY_RESTRICT sums, std::size_t packs) {
  for (std::size_t pack = 0; pack < packs; ++pack, sums += N * kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      MultiDouble<N> sum = load<N>(sums + lane);
      sum.normalize();
      store(sum, sums + lane);
    }
  }
}

template <int N>
QuadDouble dot_in(MultiDoubleSpan left, MultiDoubleSpan right) {
  constexpr std::size_t kPacks = 2 * MultiDoubleSpan::kTermsBetweenNormalizing;
  std::array<double, N * kLanes> lanes{};
  for (std::size_t first = 0; first < left.packs; first += kPacks) {
    add_products_in<N, 0>(lanes.data(), left.data + first * N * kLanes,
                          right.data + first * N * kLanes, std::min(kPacks, left.packs - first));
    normalize_in<N>(lanes.data(), 1);
  }
  MultiDouble<N> sum;
  for (std::size_t lane = 0; lane < kLanes; ++lane) sum.add(load<N>(&lanes[lane]));
  sum.normalize();
  return QuadDouble(sum);
}

void add_scaled(MultiDoubleSpan sums, MultiDoubleSpan other, const QuadDouble& factor) {
  if (sums.words == 1)
    return add_scaled_in(sums.data, other.data, MultiDouble<1>(factor), sums.packs);
  if (sums.words == 2)
    return add_scaled_in(sums.data, other.data, MultiDouble<2>(factor), sums.packs);
  add_scaled_in(sums.data, other.data, factor, sums.packs);
}

void add_products(MultiDoubleSpan sums, MultiDoubleSpan left, MultiDoubleSpan right) {
  if (sums.words == 1) return add_products_in<1, 1>(sums.data, left.data, right.data, sums.packs);
  if (sums.words == 2) return add_products_in<2, 1>(sums.data, left.data, right.data, sums.packs);
  add_products_in<4, 1>(sums.data, left.data, right.data, sums.packs);
}

void normalize(MultiDoubleSpan sums) {
  if (sums.words == 2) normalize_in<2>(sums.data, sums.packs);
  if (sums.words == 4) normalize_in<4>(sums.data, sums.packs);
}

QuadDouble dot(MultiDoubleSpan left, MultiDoubleSpan right) {
  if (left.words == 1) return dot_in<1>(left, right);
  return left.words == 2 ? dot_in<2>(left, right) : dot_in<4>(left, right);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void MultiDoubleSpan::clear() const {
  std::fill_n(data, packs * kLanes * static_cast<std::size_t>(words), 0);
}

void MultiDoubleSpan::copy_from(MultiDoubleSpan other, double factor) const {
  std::transform(other.data, other.data + packs * kLanes * static_cast<std::size_t>(words), data,
                 [factor](double word) { return word * factor; });
}

void MultiDoubleSpan::add_scaled(MultiDoubleSpan other, const QuadDouble& factor) const {
  INSPAN_SIMD_TABLE(add_scaled)[simd](*this, other, factor);
}

void MultiDoubleSpan::add_products(MultiDoubleSpan left, MultiDoubleSpan right) const {
  INSPAN_SIMD_TABLE(add_products)[simd](*this, left, right);
}

void MultiDoubleSpan::normalize() const {
  INSPAN_SIMD_TABLE(normalize)[simd](*this);
}

QuadDouble MultiDoubleSpan::dot(MultiDoubleSpan other) const {
  return INSPAN_SIMD_TABLE(dot)[simd](*this, other);
}

MultiDoubleMatrix MultiDoubleMatrix::resized(std::size_t rows, std::size_t columns,
                                             int words) const {
  MultiDoubleMatrix result(rows, columns, words, simd_);
  for (std::size_t row = 0; row < std::min(rows, rows_); ++row) {
    for (std::size_t column = 0; column < std::min(columns, columns_); ++column) {
      result[row].set(column, (*this)[row].get(column));
    }
  }
  return result;
}

MultiDoubleMatrix MultiDoubleMatrix::transposed() const {
  MultiDoubleMatrix result(columns_, rows_, words_, simd_);
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t column = 0; column < columns_; ++column) {
      for (int word = 0; word < words_; ++word) {
        result[column].at(row, word) = (*this)[row].at(column, word);
      }
    }
  }
  return result;
}

MultiDoubleMatrix MultiDoubleMatrix::operator*(const MultiDoubleMatrix& right) const {
  MultiDoubleMatrix result(rows_, right.columns_, right.words_, right.simd_);
  if (words_ == 1 && right.words_ == 1) {
    multiply({data_.data(), stride(), right.data_.data(), right.stride(), result.data_.data(),
              result.stride(), rows_, std::min(columns_, right.rows_), right.columns_},
             right.simd_);
    return result;
  }
  for (std::size_t row = 0; row < rows_; ++row) {
    result[row].add_combination(
        std::min(columns_, right.rows_), [&](std::size_t k) { return right[k]; },
        [&](std::size_t k) { return (*this)[row].get(k); });
  }
  return result;
}

void MultiDoubleMatrix::add_scaled(const MultiDoubleMatrix& other, const QuadDouble& factor) {
  for (std::size_t row = 0; row < other.rows_; ++row) {
    (*this)[row].add_scaled(other[row], factor);
    (*this)[row].normalize();
  }
}

}  // namespace inspan
#endif
