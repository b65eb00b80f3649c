#include "image/row_task.h"

#include <algorithm>

#include "core/elements.h"
#include "schedule/executor.h"

namespace inspan {
namespace {

constexpr double kSecondsForAPiece = 30e-6;

class RowTask final : public StreamedTask {
 public:
  explicit RowTask(RowStage stage)
      : stage_(std::move(stage)),
        bytes_(element_count(stage_.shape) * size_of(stage_.dtype)),
        result_(acquire_memory(bytes_)) {}

  [[nodiscard]] TaskLayout layout() override {
    const std::size_t row_elements = element_count(stage_.shape) / stage_.shape[0];
    const double seconds = stage_.seconds_per_element * static_cast<double>(row_elements);
    return with_traffic({
        .name = stage_.name,
        .items = stage_.shape[0],
        .grain = std::max(stage_.min_rows, static_cast<std::size_t>(kSecondsForAPiece / seconds)),
        .seconds_per_item = seconds,
    });
  }

  [[nodiscard]] Streams streams() override {
    Streams all{
        .sliced = {}, .streamed = {}, .output = {static_cast<std::byte*>(result_.get()), bytes_}};
    for (const Array& input : stage_.sliced) all.sliced.push_back(input.bytes());
    for (const Array& input : stage_.whole) all.whole.push_back(input.bytes());
    return all;
  }

  void run_on_cpu(Range rows, Job& job) override {
    stage_.on_cpu(rows, static_cast<std::uint8_t*>(result_.get()), job.simd());
  }

  [[nodiscard]] KernelSource kernel() const override { return stage_.kernel; }

  [[nodiscard]] Launch launch_for(const DeviceChunk& chunk) const override {
    Launch launch{.kernel = std::string("stage_") + stage_.name,
                  .groups = chunk.items.size(),
                  .arguments = {}};
    for (const DeviceBuffer* input : chunk.sliced) launch.arguments.emplace_back(*input);
    for (const DeviceBuffer* input : chunk.whole) launch.arguments.emplace_back(*input);
    launch.arguments.emplace_back(*chunk.output);
    launch.arguments.emplace_back(word(chunk.items.begin));
    launch.arguments.insert(launch.arguments.end(), stage_.numbers.begin(), stage_.numbers.end());
    return launch;
  }

  [[nodiscard]] RowTasks known_answer_tasks(Job& /*job*/) const override {
    return stage_.known_answers();
  }

  [[nodiscard]] Array result() const { return {stage_.dtype, stage_.shape, result_}; }

 private:
  RowStage stage_;
  std::size_t bytes_;
  std::shared_ptr<void> result_;
};

}  // namespace

Array run_stage(RowStage stage, Job& job, Where where) {
  RowTask task(std::move(stage));
  if (where == Where::any_device) {
    execute(task, job);
  } else {
    const TaskLayout layout = task.layout();
    job.parallel_for(layout.items, layout.grain, [&](Range rows) { task.run_on_cpu(rows, job); });
  }
  return task.result();
}

RowTasks tasks_of(std::vector<RowStage> stages) {
  RowTasks tasks;
  for (RowStage& stage : stages) tasks.push_back(std::make_unique<RowTask>(std::move(stage)));
  return tasks;
}

}  // namespace inspan
