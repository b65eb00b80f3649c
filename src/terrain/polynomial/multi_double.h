#pragma once

#include <array>
#include <cstddef>

// Numbers that are sums of 1, 2 or 4 doubles: about 16, 31 or 61 digits. An operation's error is
// small beside its operands, which is all that sums and Cholesky's method need.

namespace inspan {

template <int N>
struct MultiDouble {
  std::array<double, N> words{};  ///< The largest first, once it is normal.

  MultiDouble() = default;
  MultiDouble(double value) { words[0] = value; }
  template <int M>
  explicit MultiDouble(const MultiDouble<M>& other) {
    for (std::size_t at = 0; at < (M < N ? M : N); ++at) words[at] = other.words[at];
  }

  /// Leaves the rounded sum in `high`, and exactly what rounding lost in `low`.
  [[gnu::always_inline]] static void split_sum(double& high, double& low) {
    const double sum = high + low;
    const double taken = sum - high;
    low = (high - (sum - taken)) + (low - taken);
    high = sum;
  }

  /// Adds a term of about the size of the word at `kLevel`.
  template <int kLevel = 0>
  [[gnu::always_inline]] void absorb(double term) {
    if constexpr (kLevel < N - 1) {
      split_sum(words[kLevel], term);
      absorb<kLevel + 1>(term);
    } else {
      words[N - 1] += term;
    }
  }

  // After these two, and after at most some dozens of them, it needs `normalize`.
  template <int kLevel = 0>
  [[gnu::always_inline]] void add(const MultiDouble& other) {
    absorb<kLevel>(other.words[kLevel]);
    if constexpr (kLevel < N - 1) add<kLevel + 1>(other);
  }

  template <int kLevel = 0, int kLeft = 0>
  [[gnu::always_inline]] void add_product(const MultiDouble& left, const MultiDouble& right) {
    const double one = left.words[kLeft];
    const double other = right.words[kLevel - kLeft];
    const double product = one * other;
    absorb<kLevel>(product);
    if constexpr (kLevel < N - 1) absorb<kLevel + 1>(__builtin_fma(one, other, -product));
    if constexpr (kLeft < kLevel) {
      add_product<kLevel, kLeft + 1>(left, right);
    } else if constexpr (kLevel < N - 1) {
      add_product<kLevel + 1, 0>(left, right);
    }
  }

  /// Each sweep carries the sum upwards; cancellation needs as many as there are words.
  template <int kStep = 0>
  [[gnu::always_inline]] void normalize() {
    if constexpr (kStep < (N == 2 ? 1 : N * (N - 1))) {
      constexpr std::size_t kAt = N - 2 - kStep % (N - 1);
      split_sum(words[kAt], words[kAt + 1]);
      normalize<kStep + 1>();
    }
  }

  [[nodiscard]] double value() const { return words[0]; }

  MultiDouble operator-() const {
    MultiDouble negated = *this;
    for (double& word : negated.words) word = -word;
    return negated;
  }
  friend MultiDouble operator+(MultiDouble left, const MultiDouble& right) {
    left.add(right);
    left.normalize();
    return left;
  }
  friend MultiDouble operator-(const MultiDouble& left, const MultiDouble& right) {
    return left + -right;
  }
  friend MultiDouble operator*(const MultiDouble& left, const MultiDouble& right) {
    MultiDouble product;
    product.add_product(left, right);
    product.normalize();
    return product;
  }

  /// By Newton's steps, each of which doubles the digits.
  [[nodiscard]] MultiDouble reciprocal() const {
    MultiDouble inverse = 1 / value();
    for (int known = 1; known <= N && N > 1; known *= 2) {
      inverse = inverse + inverse * (MultiDouble(1) - *this * inverse);
    }
    return inverse;
  }
};

using QuadDouble = MultiDouble<4>;

/// Calls `body.template operator()<N>()` for N = words.
template <class Body>
decltype(auto) with_words(int words, const Body& body) {
  if (words == 1) return body.template operator()<1>();
  if (words == 2) return body.template operator()<2>();
  return body.template operator()<4>();
}

}  // namespace inspan
