#pragma once

#include <string>

#include "array/graph/op.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

/// Op::sort or Op::argsort of rows. An item is a row.
class SortTask final : public StoredTask {
 public:
  SortTask(Op op, DType dtype, std::size_t length, StoragePtr input, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {name_of(op_), source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] DType output_type() const { return op_ == Op::sort ? dtype_ : DType::int64; }

  Op op_;
  DType dtype_;
  std::size_t length_;
  std::size_t rows_;
  std::string source_;
};

}  // namespace inspan::lazy
