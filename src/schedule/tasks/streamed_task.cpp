#include "schedule/tasks/streamed_task.h"

#include <algorithm>

#include "schedule/tasks/streaming_runner.h"

namespace inspan {

std::unique_ptr<DeviceRunner> StreamedTask::open_runner(DeviceSlot& slot, const Program& program,
                                                        Job& job) {
  return std::make_unique<StreamingRunner>(slot, program, *this, job, slot.memory_budget());
}

bool StreamedTask::passes_known_answers(DeviceSlot& slot, const Program& program,
                                        Job& trial) const {
  return std::ranges::all_of(known_answer_tasks(trial), [&](const auto& sample) {
    const Range items{0, sample->layout().items};
    const std::span<std::byte> output = sample->streams().output;
    sample->run_on_cpu(items, trial);
    const std::vector<std::byte> expected(output.begin(), output.end());
    std::ranges::fill(output, std::byte{0xA5});
    StreamingRunner(slot, program, *sample, trial, slot.device().info().memory_bytes / 2)
        .run(items);
    return std::ranges::equal(expected, output);
  });
}

TaskLayout StreamedTask::with_traffic(TaskLayout layout) {
  const Streams data = streams();
  layout.shared_bytes = data.streamed.size();
  for (const auto& input : data.whole) layout.shared_bytes += input.size();
  layout.divided_bytes = data.output.size();
  for (const auto& input : data.sliced) layout.divided_bytes += input.size();
  return layout;
}

}  // namespace inspan
