#include <Eigen/LU>

#include "array/primitives/primitives.h"
#include "core/fail.h"

namespace inspan::lazy {

void solve_systems(const Node& node, const std::vector<StoragePtr>& inputs, Storage& output,
                   Job& job) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Layer layer(job.profiler(), "solve");
  const std::size_t size = node.shape[node.shape.size() - 2];
  const std::size_t answer_size = size * node.shape.back();
  const auto rows = static_cast<Eigen::Index>(size);
  const auto columns = static_cast<Eigen::Index>(node.shape.back());
  const auto* matrices =
      reinterpret_cast<const double*>(inputs[0]->read({0, inputs[0]->bytes()}, job));
  const auto* sides =
      reinterpret_cast<const double*>(inputs[1]->read({0, inputs[1]->bytes()}, job));
  auto* answers = reinterpret_cast<double*>(output.write());

  const std::size_t systems = node.size / answer_size;
  job.parallel_for(systems, ceil_div(4096, size * size), [&](Range range) {
    Eigen::PartialPivLU<Matrix> factors(rows);
    for (std::size_t at = range.begin; at < range.end; ++at) {
      factors.compute(Eigen::Map<const Matrix>(matrices + at * size * size, rows, rows));
      if ((factors.matrixLU().diagonal().array() == 0).any()) {
        fail(ErrorCode::invalid_argument, "solve: the matrix{} is singular",
             systems > 1 ? fmt::format(" at place {} of the batch", at) : "");
      }
      Eigen::Map<Matrix>(answers + at * answer_size, rows, columns) =
          factors.solve(Eigen::Map<const Matrix>(sides + at * answer_size, rows, columns));
    }
  });
  job.credit("cpu", 1e-10 * static_cast<double>(systems * size * (size * size + answer_size)));
}

}  // namespace inspan::lazy
