#pragma once

#include <cstddef>
#include <vector>

#include "core/numbers.h"
#include "core/system/simd.h"
#include "terrain/polynomial/multi_double.h"

namespace inspan {

/// Multi-doubles in packs of eight: the first words of a pack's numbers, then the second, and so
/// on. With one word that is a plain array of doubles. The operands of a call have equal words, and
/// only `normalize` and `dot` give normal numbers.
struct MultiDoubleSpan {
  static constexpr std::size_t kLanes = 8;
  /// A sum should be made normal after so many terms.
  static constexpr std::size_t kTermsBetweenNormalizing = 32;

  /// From the pack that holds `numbers.begin`.
  [[nodiscard]] MultiDoubleSpan part(Range numbers) const {
    const std::size_t first = numbers.begin / kLanes;
    return {data + first * kLanes * static_cast<std::size_t>(words),
            ceil_div(numbers.end, kLanes) - first, words, simd};
  }

  template <int N = 4>
  [[nodiscard]] MultiDouble<N> get(std::size_t index) const {
    MultiDouble<N> number;
    for (int word = 0; word < N && word < words; ++word) {
      number.words[static_cast<std::size_t>(word)] = at(index, word);
    }
    return number;
  }
  template <int N>
  void set(std::size_t index, const MultiDouble<N>& number) const {
    for (int word = 0; word < words; ++word) {
      at(index, word) = word < N ? number.words[static_cast<std::size_t>(word)] : 0;
    }
  }
  [[nodiscard]] double& at(std::size_t index, int word = 0) const {
    return data[(index / kLanes * static_cast<std::size_t>(words) +
                 static_cast<std::size_t>(word)) *
                    kLanes +
                index % kLanes];
  }

  void clear() const;
  /// Only for a factor that is a power of two, or its negative.
  void copy_from(MultiDoubleSpan other, double factor = 1) const;
  void add_scaled(MultiDoubleSpan other, const QuadDouble& factor) const;
  void add_products(MultiDoubleSpan left, MultiDoubleSpan right) const;
  void normalize() const;
  [[nodiscard]] QuadDouble dot(MultiDoubleSpan other) const;

  /// Adds `row(k)` times `factor(k)` for each k below `count`, and makes the sum normal.
  template <class Row, class Factor>
  void add_combination(std::size_t count, const Row& row, const Factor& factor) const {
    for (std::size_t k = 0; k < count; ++k) {
      add_scaled(row(k), factor(k));
      if (k % kTermsBetweenNormalizing == kTermsBetweenNormalizing - 1) normalize();
    }
    normalize();
  }

  double* data;
  std::size_t packs;
  int words;
  SimdTarget simd;
};

/// Zero at first. Its rows are padded to whole packs.
class MultiDoubleMatrix {
 public:
  MultiDoubleMatrix() = default;
  MultiDoubleMatrix(std::size_t rows, std::size_t columns, int words = 4,
                    SimdTarget simd = default_simd_target())
      : rows_(rows), columns_(columns), words_(words), simd_(simd), data_(rows * stride()) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] int words() const { return words_; }
  /// Doubles from one row to the next.
  [[nodiscard]] std::size_t stride() const {
    return round_up(columns_, MultiDoubleSpan::kLanes) * static_cast<std::size_t>(words_);
  }
  MultiDoubleSpan operator[](std::size_t row) const {
    return {const_cast<double*>(data_.data()) + row * stride(),
            ceil_div(columns_, MultiDoubleSpan::kLanes), words_, simd_};
  }

  /// Its top left corner, or itself with zeros added, in so many words.
  [[nodiscard]] MultiDoubleMatrix resized(std::size_t rows, std::size_t columns, int words) const;
  [[nodiscard]] MultiDoubleMatrix transposed() const;
  MultiDoubleMatrix operator*(const MultiDoubleMatrix& right) const;
  /// Of a matrix with as many columns and words, and no more rows.
  void add_scaled(const MultiDoubleMatrix& other, const QuadDouble& factor);

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  int words_ = 4;
  SimdTarget simd_ = SimdTarget::baseline;
  std::vector<double> data_;
};

/// left * middle * the transpose of right.
inline MultiDoubleMatrix between(const MultiDoubleMatrix& left, const MultiDoubleMatrix& middle,
                                 const MultiDoubleMatrix& right) {
  return left * middle * right.transposed();
}

}  // namespace inspan
