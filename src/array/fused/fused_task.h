#pragma once

#include <mutex>
#include <string>

#include "array/plan/kernel.h"
#include "schedule/tasks/stored_task.h"

namespace inspan::lazy {

/// Runs a kernel, which must outlive it. An item is an element of the output for a plain kernel
/// and for reduce, and a tile for the other epilogues.
class FusedTask final : public StoredTask {
 public:
  FusedTask(const Kernel& kernel, std::vector<StoragePtr> inputs, StoragePtr output)
      : StoredTask(std::move(inputs), std::move(output)), kernel_(kernel) {}

  /// The bytes that the kernel writes, unless it ends in compact.
  static std::size_t output_bytes(const Kernel& kernel);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override;
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  /// Positions of the space that cover those of the items.
  [[nodiscard]] Range positions_of(Range items) const;

  const Kernel& kernel_;
  mutable std::once_flag source_written_;
  mutable std::string source_;
};

}  // namespace inspan::lazy
