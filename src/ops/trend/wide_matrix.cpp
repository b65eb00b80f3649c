#include "ops/trend/wide_matrix.h"

#include <algorithm>

#include "ops/trend/thin_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/trend/wide_matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler turns each loop over a pack's lanes into vectors of the target's width.

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = WideRun::kLanes;

template <int N>
HWY_INLINE Wide<N> load(const double* lane) {
  Wide<N> number;
  for (std::size_t word = 0; word < N; ++word) number.words[word] = lane[word * kLanes];
  return number;
}

template <int N>
HWY_INLINE void store(const Wide<N>& number, double* lane) {
  for (std::size_t word = 0; word < N; ++word) lane[word * kLanes] = number.words[word];
}

template <int N>
HWY_NOINLINE void add_scaled_in(double* HWY_RESTRICT sums, const double* HWY_RESTRICT other,
                                const Wide<N> factor, std::size_t packs) {
  for (std::size_t pack = 0; pack < packs; ++pack, sums += N * kLanes, other += N * kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      Wide<N> sum = load<N>(sums + lane);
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
      Wide<N> sum = load<N>(own + lane);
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
      Wide<N> sum = load<N>(sums + lane);
      sum.normalize();
      store(sum, sums + lane);
    }
  }
}

template <int N>
Quad dot_in(WideRun left, WideRun right) {
  constexpr std::size_t kPacks = 2 * WideRun::kTermsBetweenNormalizing;
  std::array<double, N * kLanes> lanes{};
  for (std::size_t first = 0; first < left.packs; first += kPacks) {
    add_products_in<N, 0>(lanes.data(), left.data + first * N * kLanes,
                          right.data + first * N * kLanes, std::min(kPacks, left.packs - first));
    normalize_in<N>(lanes.data(), 1);
  }
  Wide<N> sum;
  for (std::size_t lane = 0; lane < kLanes; ++lane) sum.add(load<N>(&lanes[lane]));
  sum.normalize();
  return Quad(sum);
}

void add_scaled(WideRun sums, WideRun other, const Quad& factor) {
  if (sums.words == 1) return add_scaled_in(sums.data, other.data, Wide<1>(factor), sums.packs);
  if (sums.words == 2) return add_scaled_in(sums.data, other.data, Wide<2>(factor), sums.packs);
  add_scaled_in(sums.data, other.data, factor, sums.packs);
}

void add_products(WideRun sums, WideRun left, WideRun right) {
  if (sums.words == 1) return add_products_in<1, 1>(sums.data, left.data, right.data, sums.packs);
  if (sums.words == 2) return add_products_in<2, 1>(sums.data, left.data, right.data, sums.packs);
  add_products_in<4, 1>(sums.data, left.data, right.data, sums.packs);
}

void normalize(WideRun sums) {
  if (sums.words == 2) normalize_in<2>(sums.data, sums.packs);
  if (sums.words == 4) normalize_in<4>(sums.data, sums.packs);
}

Quad dot(WideRun left, WideRun right) {
  if (left.words == 1) return dot_in<1>(left, right);
  return left.words == 2 ? dot_in<2>(left, right) : dot_in<4>(left, right);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void WideRun::clear() const {
  std::fill_n(data, packs * kLanes * static_cast<std::size_t>(words), 0);
}

void WideRun::copy_from(WideRun other, double factor) const {
  std::transform(other.data, other.data + packs * kLanes * static_cast<std::size_t>(words), data,
                 [factor](double word) { return word * factor; });
}

void WideRun::add_scaled(WideRun other, const Quad& factor) const {
  INSPAN_SIMD_TABLE(add_scaled)[simd](*this, other, factor);
}

void WideRun::add_products(WideRun left, WideRun right) const {
  INSPAN_SIMD_TABLE(add_products)[simd](*this, left, right);
}

void WideRun::normalize() const {
  INSPAN_SIMD_TABLE(normalize)[simd](*this);
}

Quad WideRun::dot(WideRun other) const {
  return INSPAN_SIMD_TABLE(dot)[simd](*this, other);
}

WideMatrix WideMatrix::resized(std::size_t rows, std::size_t columns, int words) const {
  WideMatrix result(rows, columns, words, simd_);
  for (std::size_t row = 0; row < std::min(rows, rows_); ++row) {
    for (std::size_t column = 0; column < std::min(columns, columns_); ++column) {
      result[row].set(column, (*this)[row].get(column));
    }
  }
  return result;
}

WideMatrix WideMatrix::transposed() const {
  WideMatrix result(columns_, rows_, words_, simd_);
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t column = 0; column < columns_; ++column) {
      for (int word = 0; word < words_; ++word) {
        result[column].at(row, word) = (*this)[row].at(column, word);
      }
    }
  }
  return result;
}

WideMatrix WideMatrix::operator*(const WideMatrix& right) const {
  WideMatrix result(rows_, right.columns_, right.words_, right.simd_);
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

void WideMatrix::add_scaled(const WideMatrix& other, const Quad& factor) {
  for (std::size_t row = 0; row < other.rows_; ++row) {
    (*this)[row].add_scaled(other[row], factor);
    (*this)[row].normalize();
  }
}

}  // namespace inspan
#endif
