#include "image/row_task.h"

#include <algorithm>

#include "core/elements.h"
#include "schedule/executor.h"

namespace inspan {
namespace {

constexpr double kSecondsForAPiece = 30e-6;

std::vector<StoragePtr> inputs_of(const RowStage& stage) {
  std::vector<StoragePtr> inputs;
  for (const auto* arrays : {&stage.sliced, &stage.whole}) {
    for (const Array& array : *arrays) inputs.push_back(storage_of(array));
  }
  return inputs;
}

class RowTask final : public Task {
 public:
  RowTask(std::shared_ptr<const RowStage> stage, std::vector<StoragePtr> inputs,
          OutputStorages outputs)
      : Task(std::move(inputs), std::move(outputs)), stage_(std::move(stage)) {}
  explicit RowTask(const std::shared_ptr<const RowStage>& stage)
      : RowTask(stage, inputs_of(*stage),
                {std::make_shared<Storage>(element_count(stage->shape) * size_of(stage->dtype))}) {}

  [[nodiscard]] Remake remake() const override {
    return [stage = stage_](const std::vector<StoragePtr>& /*inputs*/, OutputStorages outputs,
                            const Job& /*job*/) {
      return std::make_unique<RowTask>(stage, inputs_of(*stage), std::move(outputs));
    };
  }
  [[nodiscard]] bool remakes_from_inputs() const override { return false; }

  [[nodiscard]] TaskLayout layout() override {
    const std::size_t row_elements = element_count(stage_->shape) / rows();
    const double seconds = stage_->seconds_per_element * static_cast<double>(row_elements);
    return with_traffic({
        .name = stage_->name,
        .items = rows(),
        .grain = std::max(stage_->min_rows, static_cast<std::size_t>(kSecondsForAPiece / seconds)),
        .seconds_per_item = seconds,
        .counts_from_piece = true,
    });
  }

  [[nodiscard]] Range reads(std::size_t input, Range items) const override {
    return input < stage_->sliced.size() ? part_of(*inputs()[input], items)
                                         : Task::reads(input, items);
  }
  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return part_of(*output(), items);
  }

  void compute(const HostPiece& piece, Job& job) override {
    stage_->on_cpu(piece.items, reinterpret_cast<std::uint8_t*>(piece.outputs[0]), job.simd());
  }

  void compute(DevicePiece& piece) const override {
    Launch launch{.kernel = std::string("stage_") + stage_->name,
                  .groups = piece.items.size(),
                  .arguments = {}};
    for (const BufferView& input : piece.inputs) launch.arguments.emplace_back(*input.buffer);
    launch.arguments.emplace_back(*piece.outputs[0].buffer);
    launch.arguments.emplace_back(word(piece.items.begin));
    launch.arguments.insert(launch.arguments.end(), stage_->numbers.begin(), stage_->numbers.end());
    piece.launch(std::move(launch));
  }

  [[nodiscard]] KernelSource kernel() const override { return stage_->kernel; }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    return std::ranges::all_of(stage_->known_answers(), [&](const auto& task) {
      return task->agrees_on(slot, program, trial);
    });
  }

  [[nodiscard]] Array result() const {
    return ArrayStorage::array_in(output(), stage_->dtype, stage_->shape);
  }

 private:
  [[nodiscard]] std::size_t rows() const { return stage_->shape[0]; }

  [[nodiscard]] Range part_of(const Storage& array, Range items) const {
    const std::size_t row_bytes = array.bytes() / rows();
    return {items.begin * row_bytes, items.end * row_bytes};
  }

  std::shared_ptr<const RowStage> stage_;
};

}  // namespace

Where unless_divided(const Job& job) {
  return permitted_devices(job).named.size() > 1 ? Where::cpu : Where::any_device;
}

Where where_it_lies(const Array& image) {
  return is_on_a_device(image) ? Where::any_device : Where::cpu;
}

Array run_stage(RowStage stage, Job& job, Where where) {
  RowTask task(std::make_shared<const RowStage>(std::move(stage)));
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
  for (RowStage& stage : stages)
    tasks.push_back(std::make_unique<RowTask>(std::make_shared<const RowStage>(std::move(stage))));
  return tasks;
}

}  // namespace inspan
