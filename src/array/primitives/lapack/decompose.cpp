#include "array/primitives/lapack/decompose.h"

#include <cmath>
#include <complex>
#include <limits>

#include "array/primitives/lapack/lapack.h"
#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan::lazy {
namespace {

template <class T>
class Decomposer {
  using Complex = std::complex<double>;
  using Vectors = Decomposition::Vectors;
  static constexpr bool kIsReal = std::is_same_v<T, double>;

 public:
  Decomposer(const Decomposition& work, const std::byte* matrix,
             std::span<std::byte* const> outputs)
      : work_(work),
        outputs_(outputs),
        m_(work.rows),
        n_(work.columns),
        least_(std::min(m_, n_)),
        left_columns_(work.vectors == Vectors::all ? m_ : least_),
        a_(m_ * (work.kind == Decomposition::Kind::qr ? std::max(n_, left_columns_) : n_)) {
    transpose_matrix(reinterpret_cast<const T*>(matrix), m_, n_, a_.data());
  }

  bool run() {
    // clang-format off
    switch (work_.kind) {
      case Decomposition::Kind::cholesky: return cholesky();
      case Decomposition::Kind::determinant: return determinant();
      case Decomposition::Kind::qr: return qr();
      case Decomposition::Kind::svd: return is_finite() && svd();
      case Decomposition::Kind::eigh: return eigh();
      case Decomposition::Kind::eig: return is_finite() && eig();
    }
    // clang-format on
    return false;
  }

 private:
  template <class Element = T>
  [[nodiscard]] Element* output(std::size_t which) const {
    return reinterpret_cast<Element*>(outputs_[which]);
  }

  [[nodiscard]] bool has_vectors() const { return work_.vectors != Vectors::none; }

  /// Some versions of LAPACK never end on an infinity.
  [[nodiscard]] bool is_finite() const {
    return std::ranges::all_of(
        a_.span(), [](T x) { return std::isfinite(std::real(x)) && std::isfinite(std::imag(x)); });
  }

  /// `routine(work, size)` is first asked how much it wants.
  template <class Routine>
  static bool with_workspace(const Routine& routine) {
    T wanted{};
    if (routine(&wanted, std::int64_t{-1}) != 0) return false;
    if (std::real(wanted) > INT32_MAX)
      fail(ErrorCode::too_large, "the matrix is too large for LAPACK");
    Buffer<T> workspace(std::max<std::size_t>(static_cast<std::size_t>(std::real(wanted)), 1));
    return routine(workspace.data(), static_cast<std::int64_t>(workspace.size())) == 0;
  }

  bool cholesky() {
    if (lapack_.call(kIsReal ? "dpotrf" : "zpotrf", 'L', n_, a_.data(), n_) != 0) return false;
    for (std::size_t column = 1; column < n_; ++column) std::fill_n(&a_[column * n_], column, T{});
    transpose_matrix(a_.data(), n_, n_, output(0));
    return true;
  }

  bool determinant() {
    Lapack::Integers pivots(n_);
    const bool is_singular =
        lapack_.call(kIsReal ? "dgetrf" : "zgetrf", n_, n_, a_.data(), n_, pivots.data()) > 0;
    T sign = 1;
    double logarithm = 0;
    for (std::size_t at = 0; at < n_; ++at) {
      const T pivot = a_[at * (n_ + 1)];
      const T turn = std::isinf(std::abs(pivot)) && kIsReal ? std::copysign(1.0, std::real(pivot))
                                                            : pivot / std::abs(pivot);
      sign *= lapack_.read(pivots, at) == at + 1 ? turn : -turn;
      logarithm += std::log(std::abs(pivot));
    }
    *output(0) = is_singular ? 0 : sign;
    *output<double>(1) = is_singular ? -std::numeric_limits<double>::infinity() : logarithm;
    return true;
  }

  bool qr() {
    Buffer<T> factors(least_);
    const bool is_factored = with_workspace([&](T* workspace, std::int64_t size) {
      return lapack_.call(kIsReal ? "dgeqrf" : "zgeqrf", m_, n_, a_.data(), m_, factors.data(),
                          workspace, size);
    });
    for (std::size_t row = 0; row < left_columns_; ++row) {
      for (std::size_t column = 0; column < n_; ++column)
        output(1)[row * n_ + column] = column < row ? T{} : a_[column * m_ + row];
    }
    const bool is_made =
        is_factored && with_workspace([&](T* workspace, std::int64_t size) {
          return lapack_.call(kIsReal ? "dorgqr" : "zungqr", m_, left_columns_, least_, a_.data(),
                              m_, factors.data(), workspace, size);
        });
    if (is_made) transpose_matrix(a_.data(), left_columns_, m_, output(0));
    return is_made;
  }

  bool svd() {
    const std::size_t right_rows = work_.vectors == Vectors::all ? n_ : least_;
    const char job = has_vectors() ? (work_.vectors == Vectors::all ? 'A' : 'S') : 'N';
    Buffer<T> left(has_vectors() ? m_ * left_columns_ : 1);
    Buffer<T> right(has_vectors() ? right_rows * n_ : 1);
    Lapack::Integers integers(8 * least_);
    Buffer<double> reals(
        kIsReal ? 1 : least_ * (has_vectors() ? 5 * least_ + 2 * std::max(m_, n_) + 7 : 7));
    const bool converges = with_workspace([&](T* workspace, std::int64_t size) {
      const auto call = [&](std::string_view routine, auto... more) {
        return lapack_.call(routine, job, m_, n_, a_.data(), m_, output<double>(0), left.data(), m_,
                            right.data(), right_rows, workspace, size, more..., integers.data());
      };
      return kIsReal ? call("dgesdd") : call("zgesdd", reals.data());
    });
    if (!converges || !has_vectors()) return converges;
    transpose_matrix(left.data(), left_columns_, m_, output(1));
    transpose_matrix(right.data(), n_, right_rows, output(2));
    return true;
  }

  bool eigh() {
    Lapack::Integers integers(3 + 5 * n_);
    Buffer<double> reals(kIsReal ? 1 : 1 + 5 * n_ + (has_vectors() ? 2 * n_ * n_ : 0));
    const bool converges = with_workspace([&](T* workspace, std::int64_t size) {
      const auto call = [&](std::string_view routine, auto... more) {
        return lapack_.call(routine, has_vectors() ? 'V' : 'N', 'L', n_, a_.data(), n_,
                            output<double>(0), workspace, size, more..., integers.data(),
                            integers.size());
      };
      return kIsReal ? call("dsyevd") : call("zheevd", reals.data(), reals.size());
    });
    if (converges && has_vectors()) transpose_matrix(a_.data(), n_, n_, output(1));
    return converges;
  }

  bool eig() {
    Buffer<T> vectors(has_vectors() ? n_ * n_ : 1);
    Buffer<double> reals(2 * n_);
    const bool converges = with_workspace([&](T* workspace, std::int64_t size) {
      const char job = has_vectors() ? 'V' : 'N';
      if (kIsReal) {
        return lapack_.call("dgeev", 'N', job, n_, a_.data(), n_, reals.data(), &reals[n_],
                            vectors.data(), n_, vectors.data(), n_, workspace, size);
      }
      return lapack_.call("zgeev", 'N', job, n_, a_.data(), n_, output(0), vectors.data(), n_,
                          vectors.data(), n_, workspace, size, reals.data());
    });
    if (!converges) return false;
    for (std::size_t column = 0; column < n_; ++column) {
      // A real matrix's conjugate pair of vectors is a column of real parts and one of imaginary.
      const double side = kIsReal ? reals[n_ + column] : 0;
      if (kIsReal) output<Complex>(0)[column] = {reals[column], side};
      for (std::size_t row = 0; has_vectors() && row < n_; ++row) {
        const T* first = &vectors[(side < 0 ? column - 1 : column) * n_ + row];
        output<Complex>(1)[row * n_ + column] =
            side == 0 ? Complex(*first)
                      : Complex(std::real(*first), std::real(first[n_]) * (side < 0 ? -1 : 1));
      }
    }
    return true;
  }

  const Lapack& lapack_ = Lapack::get();
  const Decomposition& work_;
  std::span<std::byte* const> outputs_;
  std::size_t m_;
  std::size_t n_;
  std::size_t least_;
  std::size_t left_columns_;  // Of Q or U.
  Buffer<T> a_;               // By columns.
};

}  // namespace

bool decompose_matrix(const Decomposition& work, const std::byte* matrix,
                      std::span<std::byte* const> outputs) {
  return work.dtype == DType::float64
             ? Decomposer<double>(work, matrix, outputs).run()
             : Decomposer<std::complex<double>>(work, matrix, outputs).run();
}

}  // namespace inspan::lazy
