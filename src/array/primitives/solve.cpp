#include <Eigen/LU>

#include <optional>
#include "array/primitives/primitives.h"
#include "core/fail.h"

namespace inspan::lazy {

namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void solve_system(Eigen::PartialPivLU<Matrix>& factors, const Eigen::Map<const Matrix>& matrix,
                  const Eigen::Map<const Matrix>& sides, double* answers,
                  std::optional<std::size_t> place) {
  factors.compute(matrix);
  if ((factors.matrixLU().diagonal().array() == 0).any()) {
    fail(ErrorCode::invalid_argument, "solve: the matrix{} is singular",
         place ? fmt::format(" at place {} of the batch", *place) : "");
  }
  Eigen::Map<Matrix>(answers, sides.rows(), sides.cols()) = factors.solve(sides);
}

/// An item is one system of the batch.
class SolveTask final : public CpuOnlyTask {
 public:
  SolveTask(const Solve& solve, std::vector<StoragePtr> systems, StoragePtr answers)
      : CpuOnlyTask(std::move(systems), std::move(answers)),
        size_(solve.size),
        columns_(solve.columns),
        systems_(output()->bytes() / answer_bytes()) {}

  [[nodiscard]] TaskLayout layout() override {
    return {.name = "solve",
            .items = systems_,
            .grain = ceil_div(4096, size_ * size_),
            .seconds_per_item = 1e-10 * static_cast<double>(size_ * size_ * (size_ + columns_)),
            .is_cpu_only = true};
  }

  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return {items.begin * answer_bytes(), items.end * answer_bytes()};
  }

  void compute(const HostPiece& piece, Job& job) override {
    constexpr double kMostWorkAtOnce = 5e8;  // Multiplications; a tenth of a second.
    const bool is_long =
        static_cast<double>(size_ * size_) * static_cast<double>(size_ + columns_) >
        kMostWorkAtOnce;
    const auto rows = static_cast<Eigen::Index>(size_);
    const auto columns = static_cast<Eigen::Index>(columns_);
    Eigen::PartialPivLU<Matrix> factors;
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
};

}  // namespace

std::unique_ptr<Task> Solve::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                  const Job& /*job*/) const {
  return std::make_unique<SolveTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
