#pragma once

#include <string>

#include "array/graph/node.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

/// Of float32 or float64. An item is a row of the output, counted through the batch.
class MatmulTask final : public StoredTask {
 public:
  MatmulTask(DType dtype, const Product& product, int threads, std::vector<StoragePtr> inputs,
             StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {"matmul", source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  DType dtype_;
  Product product_;
  std::size_t threads_;
  // Strides, in elements.
  std::size_t left_row_;
  std::size_t left_depth_;
  std::size_t right_batch_;
  std::size_t right_depth_;
  std::size_t right_column_;
  std::string source_;
};

}  // namespace inspan::lazy
