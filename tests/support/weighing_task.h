#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "schedule/tasks/streamed_task.h"

namespace inspan {

/// The simplest task that uses every kind of data: output[i] = weight[i] * sum(terms).
class WeighingTask final : public StreamedTask {
 public:
  /// The CPU sleeps for `seconds_per_item` on each item if `sleeps`; otherwise it is only a guess.
  WeighingTask(std::size_t items, std::size_t terms, double seconds_per_item = 1e-6,
               bool sleeps = false);

  [[nodiscard]] bool is_right() const;
  [[nodiscard]] std::size_t items_run_on_cpu() const { return items_run_on_cpu_; }

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Streams streams() override;
  void run_on_cpu(Range items, Job& job) override;
  [[nodiscard]] KernelSource kernel() const override;
  [[nodiscard]] Launch launch_for(const DeviceChunk& chunk) const override;
  [[nodiscard]] std::vector<std::unique_ptr<StreamedTask>> known_answer_tasks(
      Job& job) const override;

  std::optional<std::size_t> turn;

 private:
  std::vector<std::uint32_t> weights_;
  std::vector<std::uint32_t> terms_;
  std::vector<std::uint32_t> output_;
  double seconds_per_item_;
  bool sleeps_;
  std::atomic<std::size_t> items_run_on_cpu_{0};
};

}  // namespace inspan
