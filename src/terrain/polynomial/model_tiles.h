#pragma once

#include <functional>
#include <vector>

#include "terrain/polynomial/model.h"

namespace inspan {

/// Evaluates a model on a run of columns of a grid that is not rotated.
class ModelTiles {
 public:
  /// Gets a small tile's heights without `base`, a row every `stride`.
  using Take =
      std::function<void(Range rows, Range columns, const double* heights, std::size_t stride)>;

  ModelTiles(const Model& model, const Grid& grid, Range columns);

  /// Calls `take` on the job's threads. The tiles of a row come to one thread, in a fixed order.
  void for_each(Range rows, Job& job, const Take& take);

 private:
  void prepare(Range panel, SimdTarget simd);
  void take_plain(Range rows, const MultiDoubleMatrix& down, const Take& take) const;
  void take_mirrored(Range rows, const MultiDoubleMatrix& down, const Take& take) const;

  const Model& model_;
  const Grid& grid_;
  Range columns_;
  Range panel_{};
  std::vector<MultiDoubleMatrix>
      across_;  // T_k on the panel; or the even and odd k on its left half.
  std::vector<MultiDoubleMatrix> coefficients_;  // Those of each of `across_`.
};

}  // namespace inspan
