#pragma once

#include <string>

#include "array/graph/node.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

/// Sets parts of equally many rows side by side. An item is an element of the output.
class ConcatenateTask final : public StoredTask {
 public:
  ConcatenateTask(DType dtype, const Settings& widths, std::vector<StoragePtr> parts,
                  StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {"concatenate", source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] Range elements_of(std::size_t part, Range items) const;
  [[nodiscard]] std::size_t width_of(std::size_t part) const {
    return columns_[part + 1] - columns_[part];
  }

  DType dtype_;
  std::vector<std::size_t> columns_;  // Where each part starts, and the last ends.
  std::string source_;
};

}  // namespace inspan::lazy
