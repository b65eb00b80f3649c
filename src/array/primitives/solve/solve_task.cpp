#include <Eigen/LU>

#include <limits>
#include <optional>

#include "array/fused/samples.h"
#include "array/primitives/lapack/lapack.h"
#include "array/primitives/solve/device_solve.h"
#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan::lazy {

namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

[[noreturn]] void refuse_singular(std::optional<std::size_t> place) {
  fail(Misuse::Of::matrix, "solve: the matrix{} is singular",
       place ? fmt::format(" at place {} of the batch", *place) : "");
}

/// Eigen is as quick for a small matrix, and is all that a machine without LAPACK has.
const Lapack* lapack_for(std::size_t size) {
  return size >= 16 ? Lapack::find() : nullptr;
}

/// False if a pivot is so small that its reciprocal, which LAPACK may use, would overflow.
bool solve_by_lapack(const Lapack& lapack, const Eigen::Map<const Matrix>& matrix,
                     const Eigen::Map<const Matrix>& sides, double* answers,
                     std::optional<std::size_t> place) {
  const auto size = static_cast<std::size_t>(sides.rows());
  const auto columns = static_cast<std::size_t>(sides.cols());
  Buffer<double> factors(size * size);
  Buffer<double> results(size * columns);
  Lapack::Integers pivots(size);
  transpose_matrix(matrix.data(), size, size, factors.data());
  transpose_matrix(sides.data(), size, columns, results.data());
  if (lapack.call("dgesv", size, columns, factors.data(), size, pivots.data(), results.data(),
                  size) != 0)
    refuse_singular(place);
  for (std::size_t at = 0; at < size; ++at) {
    if (!(std::abs(factors[at * (size + 1)]) >= std::numeric_limits<double>::min())) return false;
  }
  transpose_matrix(results.data(), columns, size, answers);
  return true;
}

void solve_system(Eigen::PartialPivLU<Matrix>& factors, const Eigen::Map<const Matrix>& matrix,
                  const Eigen::Map<const Matrix>& sides, double* answers,
                  std::optional<std::size_t> place) {
  const Lapack* lapack = lapack_for(static_cast<std::size_t>(sides.rows()));
  if (lapack != nullptr && solve_by_lapack(*lapack, matrix, sides, answers, place)) return;
  factors.compute(matrix);
  if ((factors.matrixLU().diagonal().array() == 0).any()) refuse_singular(place);
  Eigen::Map<Matrix> results(answers, sides.rows(), sides.cols());
  if (factors.matrixLU().diagonal().cwiseAbs().minCoeff() >= std::numeric_limits<double>::min()) {
    results = factors.solve(sides);
    return;
  }
  // For a matrix, Eigen multiplies by the pivots' reciprocals, which would overflow.
  for (Eigen::Index column = 0; column < sides.cols(); ++column)
    results.col(column) = Eigen::VectorXd(factors.solve(Eigen::VectorXd(sides.col(column))));
}

/// An item is one system of the batch.
class SolveTask final : public Task {
 public:
  SolveTask(const Solve& solve, bool is_large, std::vector<StoragePtr> systems, StoragePtr answers)
      : Task(std::move(systems), std::move(answers)),
        size_(solve.size),
        columns_(solve.columns),
        systems_(output()->bytes() / answer_bytes()),
        is_large_(is_large) {}

  [[nodiscard]] TaskLayout layout() override {
    return with_traffic(
        {.name = "solve",
         .items = systems_,
         .grain = ceil_div(4096, size_ * size_),
         .seconds_per_item = 1e-10 * static_cast<double>(size_ * size_ * (size_ + columns_)),
         .needs_float64 = true,
         .is_cpu_only = size_ * (size_ + columns_) > INT32_MAX});
  }

  [[nodiscard]] KernelSource kernel() const override { return {"solve", solve_source()}; }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    constexpr std::size_t kSize = 5;
    // The largest entries lie beside the diagonal, so that rows must be swapped.
    const auto entry = [](std::size_t at) {
      return scrambled(at, 7) + ((at / kSize + 2) % kSize == at % kSize ? 30 : 0);
    };
    return std::ranges::all_of(std::array{false, true}, [&](bool is_large) {
      SolveTask task({kSize, 2}, is_large,
                     {sample_storage(DType::float64, 2 * kSize * kSize, entry),
                      sample_digits(DType::float64, 2 * kSize * 2, 1)},
                     std::make_shared<Storage>(2 * kSize * 2 * sizeof(double)));
      try {
        return is_near_cpu(task, 1e-12, slot, program, trial);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::invalid_argument) throw;
        return false;  // It is not singular.
      }
    });
  }

  [[nodiscard]] Range reads(std::size_t input, Range items) const override {
    const std::size_t bytes = inputs()[input]->bytes() / systems_;
    return {items.begin * bytes, items.end * bytes};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override {
    return solve_scratch_bytes({size_, columns_}, items.size());
  }

  void compute(DevicePiece& piece) const override {
    if (const auto singular = solve_on_device({size_, columns_}, is_large_, piece))
      refuse_singular(systems_ > 1 ? singular : std::nullopt);
  }

  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return {items.begin * answer_bytes(), items.end * answer_bytes()};
  }

  void compute(const HostPiece& piece, Job& job) override {
    constexpr double kMostWorkAtOnce = 2e9;  // Multiplications; a tenth of a second or so.
    const bool is_long =
        static_cast<double>(size_ * size_) * static_cast<double>(size_ + columns_) >
        kMostWorkAtOnce;
    const auto rows = static_cast<Eigen::Index>(size_);
    const auto columns = static_cast<Eigen::Index>(columns_);
    Eigen::PartialPivLU<Matrix> factors;
    std::optional<Lapack::ThreadLimit> limit;
    if (const Lapack* lapack = lapack_for(size_))
      limit.emplace(*lapack, systems_ == 1 ? job.threads() : 1);
    for (std::size_t at = piece.items.begin; at < piece.items.end; ++at) {
      const Eigen::Map<const Matrix> matrix(piece.input<double>(0) + at * size_ * size_, rows,
                                            rows);
      const Eigen::Map<const Matrix> sides(piece.input<double>(1) + at * size_ * columns_, rows,
                                           columns);
      double* answers = reinterpret_cast<double*>(piece.outputs[0]) + at * size_ * columns_;
      const std::optional<std::size_t> place = systems_ > 1 ? std::optional(at) : std::nullopt;
      if (is_long) {
        job.run_detachable(
            [own = Matrix(matrix), own_sides = Matrix(sides), answers, place, held = output()]() {
              Eigen::PartialPivLU<Matrix> own_factors;
              solve_system(own_factors, {own.data(), own.rows(), own.cols()},
                           {own_sides.data(), own_sides.rows(), own_sides.cols()}, answers, place);
            });
      } else {
        solve_system(factors, matrix, sides, answers, place);
      }
    }
  }

 private:
  [[nodiscard]] std::size_t answer_bytes() const { return size_ * columns_ * sizeof(double); }

  std::size_t size_;
  std::size_t columns_;
  std::size_t systems_;
  bool is_large_;  // For one group of a device.
};

}  // namespace

std::unique_ptr<Task> Solve::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                  const Job& /*job*/) const {
  constexpr std::size_t kMostStepsOfAGroup = std::size_t{1} << 22;
  const bool is_large = size * size * (size + columns) > kMostStepsOfAGroup;
  return std::make_unique<SolveTask>(*this, is_large, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
