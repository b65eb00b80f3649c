#include "support/weighing_task.h"

#include <numeric>
#include <thread>

namespace inspan {

WeighingTask::WeighingTask(std::size_t items, std::size_t terms, double seconds_per_item,
                           bool sleeps)
    : weights_(items),
      terms_(terms),
      output_(items, 0xDEAD),
      seconds_per_item_(seconds_per_item),
      sleeps_(sleeps) {
  std::iota(weights_.begin(), weights_.end(), 3);
  std::iota(terms_.begin(), terms_.end(), 1);
}

bool WeighingTask::is_right() const {
  const std::size_t sum = terms_.size() * (terms_.size() + 1) / 2;
  for (std::size_t item = 0; item < output_.size(); ++item) {
    if (output_[item] != static_cast<std::uint32_t>((item + 3) * sum)) return false;
  }
  return true;
}

TaskLayout WeighingTask::layout() {
  return with_traffic({.name = "weigh",
                       .items = weights_.size(),
                       .grain = 4,
                       .seconds_per_item = seconds_per_item_,
                       .turn = turn});
}

Streams WeighingTask::streams() {
  return {.sliced = {std::as_bytes(std::span(weights_))},
          .streamed = std::as_bytes(std::span(terms_)),
          .streamed_element_bytes = sizeof(std::uint32_t),
          .output = std::as_writable_bytes(std::span(output_))};
}

void WeighingTask::run_on_cpu(Range items, Job& /*job*/) {
  const std::uint32_t sum = std::reduce(terms_.begin(), terms_.end());
  for (std::size_t item = items.begin; item < items.end; ++item) {
    output_[item] = weights_[item] * sum;
  }
  items_run_on_cpu_ += items.size();
  if (sleeps_) {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(seconds_per_item_ * static_cast<double>(items.size())));
  }
}

KernelSource WeighingTask::kernel() const {
  return {"weigh", "Only the simulated device runs this."};
}

Launch WeighingTask::launch_for(const DeviceChunk& chunk) const {
  return {.kernel = "weigh",
          .groups = chunk.items.size(),
          .arguments = {*chunk.sliced[0], *chunk.streamed, *chunk.output, chunk.streamed_elements}};
}

std::vector<std::unique_ptr<StreamedTask>> WeighingTask::known_answer_tasks(Job& /*job*/) const {
  std::vector<std::unique_ptr<StreamedTask>> tasks;
  tasks.push_back(std::make_unique<WeighingTask>(1, 5));
  return tasks;
}

}  // namespace inspan
