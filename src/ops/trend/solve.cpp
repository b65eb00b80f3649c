#include "ops/trend/solve.h"

#include <algorithm>
#include <cmath>

namespace inspan {
namespace {

/// A matrix is trusted if its least eigenvalue is this many times its rounding.
constexpr double kSafety = 100;
constexpr std::size_t kProductsInTask = 40000;

/// A bound on the norm of the error of a normal matrix whose entries are at most 1.
double rounding_of(int words, std::size_t size) {
  return (words == 1 ? 2e-16 : (words == 2 ? 1e-30 : 1e-59)) * static_cast<double>(size + 8);
}

std::size_t distance(std::size_t one, std::size_t other) {
  return one > other ? one - other : other - one;
}

/// L D L^T of a symmetric matrix, in N words.
template <int N>
class Factors {
 public:
  /// `shift` is added to the diagonal. It stops at a pivot below `least`.
  template <class Entry>
  Factors(std::size_t size, const Entry& entry, double shift, double least, Job& job)
      : size_(size), columns_(size, size, N, job.simd()) {
    job.begin_stage("solve", size);
    std::vector<QuadDouble> factors(size);
    for (std::size_t j = 0; j < size; ++j, job.advance(1)) {
      for (std::size_t k = 0; k < j; ++k)
        factors[k] = QuadDouble(-(columns_[k].get<N>(j) * inverses_[k]));
      const std::size_t first = j / MultiDoubleSpan::kLanes * MultiDoubleSpan::kLanes;
      const std::size_t grain =
          round_up(std::max<std::size_t>(kProductsInTask * 16 / (N * N) / (j + 1), 64),
                   MultiDoubleSpan::kLanes);
      job.parallel_for(size - first, grain, [&](Range part) {
        const Range rows{first + part.begin, first + part.end};
        for (std::size_t i = rows.begin; i < rows.end; ++i) columns_[j].set(i, entry(i, j));
        columns_[j].part(rows).add_combination(
            j, [&](std::size_t k) { return columns_[k].part(rows); },
            [&](std::size_t k) { return factors[k]; });
      });
      MultiDouble<N> pivot = columns_[j].get<N>(j) + shift;
      if (!(pivot.value() > least)) {
        if (shift == 0) return;
        pivot = 1;  // The term is lost in rounding, so it is cut loose from the others.
        columns_[j].clear();
        is_cut_ = true;
      } else if (pivot.value() > 1e6 * shift) {
        ++rank_;
      }
      for (std::size_t i = first; i <= j; ++i) columns_[j].set(i, MultiDouble<N>());
      inverses_.push_back(pivot.reciprocal());
    }
  }

  [[nodiscard]] bool is_whole() const { return inverses_.size() == size_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] const MultiDouble<N>& inverse_pivot(std::size_t at) const { return inverses_[at]; }

  /// Multiplies by the inverse of L.
  void forward(MultiDoubleSpan vector) const {
    for (std::size_t k = 0; k < size_; ++k) {
      vector.part({k, k + 1}).normalize();
      vector.part({k, size_})
          .add_scaled(columns_[k].part({k, size_}), QuadDouble(-(vector.get<N>(k) * inverses_[k])));
      if (k % MultiDoubleSpan::kTermsBetweenNormalizing == 0) vector.normalize();
    }
    vector.normalize();
  }

  void solve(MultiDoubleSpan vector) const {
    forward(vector);
    for (std::size_t k = size_; k-- > 0;) {
      const MultiDouble<N> later(columns_[k].part({k, size_}).dot(vector.part({k, size_})));
      vector.set(k, (vector.get<N>(k) - later) * inverses_[k]);
    }
  }

  /// By inverse iteration, which comes within a small factor in a few steps.
  [[nodiscard]] double least_eigenvalue(SimdTarget simd) const {
    const MultiDoubleMatrix vector(1, size_, N, simd);
    for (std::size_t at = 0; at < size_; ++at)
      vector[0].at(at) = std::sin(static_cast<double>(at * at + 1));
    double growth = 1;
    for (int step = 0; step < 4 && !is_cut_; ++step) {
      vector[0].copy_from(vector[0], std::exp2(-std::ilogb(growth)));
      const double before = vector[0].dot(vector[0]).value();
      solve(vector[0]);
      growth = std::sqrt(vector[0].dot(vector[0]).value() / before);
      if (!(growth < 1e100)) return 0;
    }
    return is_cut_ ? 0 : 1 / growth;
  }

 private:
  std::size_t size_;
  MultiDoubleMatrix columns_;  // Row j is column j of L D, below the diagonal.
  std::vector<MultiDouble<N>> inverses_;
  std::size_t rank_ = 0;
  bool is_cut_ = false;
};

/// The sums over their total weight.
struct Means {
  explicit Means(const Sums& sums)
      : weights(sums.weights.rows(), sums.weights.columns()),
        heights(sums.heights.rows(), sums.heights.columns()) {
    const QuadDouble inverse = sums.total_weight().reciprocal();
    weights.add_scaled(sums.weights, inverse);
    heights.add_scaled(sums.heights, inverse);
    squares = sums.squares * inverse;
  }

  MultiDoubleMatrix weights;
  MultiDoubleMatrix heights;
  QuadDouble squares;
};

struct Attempt {
  MultiDoubleMatrix coefficients;
  std::size_t rank = 0;
  double least_eigenvalue = 0;
};

/// The polynomials that are orthogonal on one axis of a full grid, as Chebyshev series.
struct AxisBasis {
  AxisBasis(MultiDoubleSpan moments, std::size_t size, Job& job)
      : series(size, size), inverse_norms(size) {
    const auto entry = [&](std::size_t i, std::size_t j) {
      return (moments.get(std::min(i, size - 1) + j) + moments.get(distance(i, j))) * 0.5;
    };
    const Factors<4> factors(size, entry, 0, 0, job);
    if (!factors.is_whole()) return;
    for (std::size_t k = 0; k < size; ++k) {
      series[k].at(k) = 1;
      factors.forward(series[k]);
      inverse_norms[k] = factors.inverse_pivot(k);
    }
    series = series.transposed();
    least_eigenvalue = factors.least_eigenvalue(job.simd());
  }

  MultiDoubleMatrix series;
  std::vector<QuadDouble> inverse_norms;
  double least_eigenvalue = 0;
};

Attempt solve_separable(const Means& means, Degrees degrees, Job& job) {
  const AxisBasis across(means.weights[0], degrees.x + 1, job);
  const MultiDoubleMatrix columns = means.weights.transposed();
  const AxisBasis down(columns[0], degrees.y + 1, job);
  const MultiDoubleMatrix parts =
      between(down.series, means.heights.resized(degrees.y + 1, degrees.x + 1, 4), across.series);
  for (std::size_t l = 0; l <= degrees.y; ++l) {
    for (std::size_t k = 0; k <= degrees.x; ++k) {
      parts[l].set(k, degrees.has(k, l)
                          ? parts[l].get(k) * down.inverse_norms[l] * across.inverse_norms[k]
                          : QuadDouble());
    }
  }
  return {down.series.transposed() * parts * across.series, degrees.terms(),
          across.least_eigenvalue * down.least_eigenvalue};
}

template <int N>
Attempt solve_general(const Means& means, Degrees degrees, double shift, double least, Job& job) {
  std::vector<std::pair<std::size_t, std::size_t>> terms;  // The lowest degrees first.
  for (std::size_t total = 0; total <= std::min(degrees.total, degrees.x + degrees.y); ++total) {
    for (std::size_t l = 0; l <= std::min(total, degrees.y); ++l) {
      if (total - l <= degrees.x) terms.emplace_back(total - l, l);
    }
  }
  const auto entry = [&](std::size_t i, std::size_t j) {
    const auto [k, l] = terms[i];
    const auto [m, n] = terms[j];
    MultiDouble<N> sum;
    for (const std::size_t row : {l + n, distance(l, n)}) {
      for (const std::size_t column : {k + m, distance(k, m)})
        sum.add(means.weights[row].get<N>(column));
    }
    sum.normalize();
    for (double& word : sum.words) word /= 4;
    return sum;
  };
  const Factors<N> factors(terms.size(), entry, shift, least, job);
  if (!factors.is_whole()) return {};

  const MultiDoubleMatrix vector(1, terms.size(), N, job.simd());
  for (std::size_t at = 0; at < terms.size(); ++at) {
    vector[0].set(at, means.heights[terms[at].second].get(terms[at].first));
  }
  factors.solve(vector[0]);
  Attempt attempt{
      {degrees.y + 1, degrees.x + 1}, factors.rank(), factors.least_eigenvalue(job.simd())};
  for (std::size_t at = 0; at < terms.size(); ++at) {
    attempt.coefficients[terms[at].second].set(terms[at].first, vector[0].get(at));
  }
  return attempt;
}

}  // namespace

std::optional<Solution> solve(const Sums& sums, Degrees degrees, bool must, Job& job) {
  const ProfileScope scope(job.profiler(), "solve");
  const Means means(sums);
  const std::size_t terms = degrees.terms();
  const double rounding = rounding_of(sums.words, terms);
  Attempt attempt;
  if (sums.is_separable) attempt = solve_separable(means, degrees, job);
  const auto is_trusted = [&] { return attempt.least_eigenvalue > kSafety * rounding; };
  double shift = 0;
  if (!is_trusted() && (must || !sums.is_separable)) {
    shift = must ? rounding : 0;
    attempt = with_words(sums.words, [&]<int N>() {
      return solve_general<N>(means, degrees, shift, must ? shift / 2 : kSafety * rounding, job);
    });
  }
  if (!is_trusted() && !must) return std::nullopt;

  QuadDouble explained;
  double norm = 0;
  const MultiDoubleMatrix heights = means.heights.resized(degrees.y + 1, degrees.x + 1, 4);
  for (std::size_t l = 0; l <= degrees.y; ++l) {
    explained = explained + attempt.coefficients[l].dot(heights[l]);
    norm += attempt.coefficients[l].dot(attempt.coefficients[l]).value();
  }
  const double size = norm + means.squares.value();
  return Solution{
      .coefficients = attempt.coefficients,
      .rank = is_trusted() ? terms : attempt.rank,
      .excess = is_trusted() ? 4 * rounding * rounding * size / attempt.least_eigenvalue : HUGE_VAL,
      .squared_residual = std::max((means.squares - explained).value() - shift * norm, 0.0),
      .residual_error = rounding * size,
  };
}

}  // namespace inspan
