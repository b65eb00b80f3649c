#include <Eigen/LU>

#include "array/primitives/primitives.h"
#include "core/fail.h"

namespace inspan::lazy {

namespace {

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

  void compute(const HostPiece& piece, Job& /*job*/) override {
    using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const auto rows = static_cast<Eigen::Index>(size_);
    const auto columns = static_cast<Eigen::Index>(columns_);
    auto* answers = reinterpret_cast<double*>(piece.outputs[0]);
    Eigen::PartialPivLU<Matrix> factors(rows);
    for (std::size_t at = piece.items.begin; at < piece.items.end; ++at) {
      factors.compute(
          Eigen::Map<const Matrix>(piece.input<double>(0) + at * size_ * size_, rows, rows));
      if ((factors.matrixLU().diagonal().array() == 0).any()) {
        fail(ErrorCode::invalid_argument, "solve: the matrix{} is singular",
             systems_ > 1 ? fmt::format(" at place {} of the batch", at) : "");
      }
      const std::size_t first = at * size_ * columns_;
      Eigen::Map<Matrix>(answers + first, rows, columns) =
          factors.solve(Eigen::Map<const Matrix>(piece.input<double>(1) + first, rows, columns));
    }
  }

 private:
  [[nodiscard]] std::size_t answer_bytes() const { return size_ * columns_ * sizeof(double); }

  std::size_t size_;
  std::size_t columns_;
  std::size_t systems_;
};

}  // namespace

std::unique_ptr<StoredTask> Solve::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                        const Job& /*job*/) const {
  return std::make_unique<SolveTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
