#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "schedule/tasks/task.h"

namespace inspan {

/// The simplest task that uses every kind of data: output[i] = weight[i] * sum(terms).
class WeighingTask final : public Task {
 public:
  /// With made-up inputs, and an output that goes to the host. The CPU sleeps for
  /// `seconds_per_item` on each item if `sleeps`; otherwise it is only a guess.
  WeighingTask(std::size_t items, std::size_t terms, double seconds_per_item = 1e-6,
               bool sleeps = false);
  /// A step of a loop, whose output stays.
  WeighingTask(std::vector<StoragePtr> weights_and_terms, OutputStorages outputs,
               double seconds_per_item, bool sleeps = false);

  /// Numbers that count up.
  static StoragePtr counting(std::size_t count, std::uint32_t first);
  /// For the made-up inputs.
  [[nodiscard]] bool is_right() const;
  [[nodiscard]] std::size_t items_run_on_cpu() const { return items_run_on_cpu_; }

  [[nodiscard]] Remake remake() const override;
  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] bool is_shared(std::size_t input) const override { return input == 1; }
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;
  [[nodiscard]] KernelSource kernel() const override { return {"weigh", source}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;

  std::optional<std::size_t> turn;
  std::string_view source = "Only the simulated device runs this.";

 private:
  [[nodiscard]] std::size_t count_of(std::size_t input) const {
    return inputs()[input]->bytes() / sizeof(std::uint32_t);
  }

  double seconds_per_item_;
  bool sleeps_;
  std::atomic<std::size_t> items_run_on_cpu_{0};
};

}  // namespace inspan
