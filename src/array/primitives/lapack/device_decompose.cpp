#include "array/primitives/lapack/device_decompose.h"

#include "array/primitives/launches.h"
#include "core/fail.h"

namespace inspan::lazy {
namespace {

using Kind = Decomposition::Kind;
using Step = Factorisation::Step;

enum class Part : std::int8_t { upper = -1, whole = 0, lower = 1 };

/// The columns of Q or U, or the eigenvectors, of a matrix of these sizes.
std::size_t vectors_of(const Decomposition& work, std::size_t rows, std::size_t columns) {
  if (work.vectors == Decomposition::Vectors::none) return 0;
  return work.vectors == Decomposition::Vectors::all ? rows : std::min(rows, columns);
}

class DeviceDecomposer {
 public:
  DeviceDecomposer(const Decomposition& work, DevicePiece& piece)
      : work_(work),
        piece_(piece),
        is_turned_(work.kind == Kind::svd && work.rows < work.columns),
        m_(is_turned_ ? work.columns : work.rows),
        n_(is_turned_ ? work.rows : work.columns),
        vectors_(vectors_of(work, m_, n_)),
        a_(numbers(m_ * (work.kind == Kind::qr ? std::max(n_, vectors_) : n_))),
        values_(numbers(n_)),
        left_(numbers(work.kind == Kind::svd ? m_ * vectors_ : 0)),
        right_(numbers(work.kind == Kind::svd && vectors_ > 0 ? n_ * n_ : 0)),
        status_(numbers(1)) {}

  bool run(std::size_t place) {
    place_ = place;
    const BufferView& input = piece_.inputs[0];
    launch_slots(piece_, "decomposition_copy", m_ * n_, *input.buffer,
                 input.index_of(place * m_ * n_, sizeof(double)), is_turned_ ? m_ : 1,
                 is_turned_ ? 1 : n_, a_, 0, n_, m_, 0);
    if (work_.kind == Kind::svd) return is_finite() && svd();
    if (work_.kind == Kind::qr) return qr();
    if (work_.kind == Kind::determinant) return determinant();
    if (!factorise(work_.kind == Kind::eigh ? Step::syevd : Step::potrf)) return false;
    if (work_.kind == Kind::eigh) {
      give(0, values_, n_, 1);
      if (vectors_ > 0) give(1, a_, n_, n_);
    } else {
      give(0, a_, n_, n_, Part::lower);
    }
    return true;
  }

 private:
  DeviceBuffer& numbers(std::size_t count) {
    return piece_.scratch(std::max<std::size_t>(count, 1) * sizeof(double));
  }

  bool is_clear() {
    std::int32_t status = 0;
    piece_.read(std::as_writable_bytes(std::span(&status, 1)), status_, 0);
    return status == 0;
  }

  bool is_finite() {
    piece_.zero(status_, sizeof(std::int32_t));
    launch_slots(piece_, "decomposition_check", m_ * n_, a_, m_ * n_, status_);
    return is_clear();
  }

  bool factorise(Step step) {
    const auto routine = piece_.routine(Factorisation{step, m_, n_, vectors_});
    if (routine == nullptr) fail(ErrorCode::device_failure, "no library can do {}", work_.name());
    piece_.run(routine, {{&a_}, {&values_}, {&status_}, {&left_}, {&right_}}, m_ * n_);
    return is_clear();
  }

  [[nodiscard]] std::int64_t first_of(std::size_t output, std::size_t elements) const {
    return piece_.outputs[output].index_of(place_ * elements, sizeof(double));
  }

  /// A matrix that lies by columns, `pitch` apart, as an output.
  void give(std::size_t output, const DeviceBuffer& from, std::size_t rows, std::size_t columns,
            Part part = Part::whole, std::optional<std::size_t> pitch = {}) {
    launch_slots(piece_, "decomposition_copy", rows * columns, from, 0, 1, pitch.value_or(rows),
                 *piece_.outputs[output].buffer, first_of(output, rows * columns), rows, columns,
                 static_cast<int>(part));
  }

  bool determinant() {
    factorise(Step::getrf);  // The kernel sees for itself that a pivot is 0.
    launch_slots(piece_, "decomposition_determinant", 1, a_, values_, n_, *piece_.outputs[0].buffer,
                 first_of(0, 1), *piece_.outputs[1].buffer, first_of(1, 1));
    return true;
  }

  bool qr() {
    if (!factorise(Step::geqrf)) return false;
    give(1, a_, vectors_, n_, Part::upper, m_);
    if (!factorise(Step::orgqr)) return false;
    give(0, a_, m_, vectors_);
    return true;
  }

  bool svd() {
    if (!factorise(Step::gesvd)) return false;
    give(0, values_, n_, 1);
    if (vectors_ == 0) return true;
    if (is_turned_) {  // Its factors by columns are the matrix's own by rows, in the other order.
      give(1, right_, n_ * n_, 1);
      give(2, left_, m_ * vectors_, 1);
    } else {
      give(1, left_, m_, vectors_);
      give(2, right_, n_, n_);
    }
    return true;
  }

  const Decomposition& work_;
  DevicePiece& piece_;
  bool is_turned_;  // The library's gesvd takes no wide matrix, so it gets the transpose.
  std::size_t m_;
  std::size_t n_;
  std::size_t vectors_;
  DeviceBuffer& a_;
  DeviceBuffer& values_;
  DeviceBuffer& left_;
  DeviceBuffer& right_;
  DeviceBuffer& status_;
  std::size_t place_ = 0;
};

}  // namespace

std::string_view decomposition_source() {
  static const std::string source = std::string(kKernelHeading) +
#include "array/primitives/lapack/decomposition.cl.inc"
      ;
  return source;
}

std::size_t decomposition_scratch_bytes(const Decomposition& work) {
  const std::size_t most = std::max(work.rows, work.columns);
  const std::size_t least = std::min(work.rows, work.columns);
  return most * (4 * least + vectors_of(work, most, least)) * sizeof(double);
}

std::optional<std::size_t> decompose_on_device(const Decomposition& work, DevicePiece& piece) {
  DeviceDecomposer decomposer(work, piece);
  for (std::size_t at = piece.items.begin; at < piece.items.end; ++at) {
    if (!decomposer.run(at)) return at;
  }
  return std::nullopt;
}

}  // namespace inspan::lazy
