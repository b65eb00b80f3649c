#pragma once

#include <mutex>

#include "array/fused/device_code.h"
#include "array/plan/kernel.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// Runs a kernel, whose items are the task's.
class FusedTask final : public Task {
 public:
  FusedTask(std::shared_ptr<const Kernel> kernel, std::vector<StoragePtr> inputs,
            OutputStorages outputs, std::shared_ptr<const DeviceCode> code = nullptr)
      : Task(std::move(inputs), std::move(outputs)),
        owned_(std::move(kernel)),
        code_(std::move(code)) {}

  /// The bytes of the kernel's first output, unless it ends in compact.
  static std::size_t output_bytes(const Kernel& kernel);

  [[nodiscard]] Remake remake() const override;
  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override;
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t which, Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] const std::shared_ptr<const DeviceCode>& code() const;
  /// Whether the input goes to a device as an argument.
  [[nodiscard]] bool is_passed_by_value(std::size_t input) const;

  std::shared_ptr<const Kernel> owned_;
  const Kernel& kernel_ = *owned_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const DeviceCode> code_;
};

}  // namespace inspan::lazy
