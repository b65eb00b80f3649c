#include "array/plan/stage_tasks.h"

#include <algorithm>
#include <functional>

#include "array/fused/fused_task.h"
#include "array/graph/primitive.h"
#include "core/elements.h"

namespace inspan::lazy {

std::optional<std::size_t> alias_of(const Stage& stage, const Node& node) {
  if (stage.side_output > 0) return stage.side_output;
  if (node.op == Op::output) return node.output_index();
  return node.op == Op::reshape ? std::optional<std::size_t>(0) : std::nullopt;
}

bool is_published(const Stage& stage, const Node& node) {
  // A constant costs nothing to make again, and takes no memory.
  return stage.is_kept && !node.has_several_outputs() &&
         (node.op != Op::constant || stage.reason == Reason::wanted);
}

OutputStorages new_outputs(const Stage& stage, const Node& node) {
  OutputStorages outputs;
  if (node.has_several_outputs()) {
    for (const std::int64_t bytes : node.settings)
      outputs.push_back(std::make_shared<Storage>(static_cast<std::size_t>(bytes)));
    return outputs;
  }
  outputs.push_back(std::make_shared<Storage>(node.bytes()));
  if (!stage.kernel) return outputs;
  for (const Value side : stage.kernel->side_results) {
    outputs.push_back(std::make_shared<Storage>(node.size * size_of(stage.kernel->type_of(side))));
  }
  return outputs;
}

std::unique_ptr<Task> task_for(const Stage& stage, const Node& node, std::vector<StoragePtr> inputs,
                               const OutputStorages& outputs, const Job& job) {
  if (stage.kernel) return std::make_unique<FusedTask>(stage.kernel, std::move(inputs), outputs);
  std::unique_ptr<Task> task = node.primitive->task(std::move(inputs), outputs, job);
  task->set_remake(std::bind_front(&Primitive::task, node.primitive));
  return task;
}

SmallVector<Errand, 8> errands_for_host(const Terms& terms, const std::vector<Stage>& stages,
                                        bool is_for_device) {
  constexpr std::size_t kFewPoints = 16384;
  constexpr std::size_t kFewResults = 8;
  SmallVector<Errand, 8> errands;
  for (const Stage& stage : stages)
    errands.push_back(stage.reason == Reason::wanted ? Errand::sends_output : Errand::none);
  if (!is_for_device || stages.size() < 2) return errands;

  struct Part {
    bool is_reduced = false;  // In this plan.
    bool is_light = false;
    bool is_read_by_host = false;
    bool is_read_by_device = false;
  };
  std::vector<Part> parts(terms.all.size());
  for (const Stage& stage : stages) {
    const Node& node = *terms.all[stage.term].node;
    const bool follows = std::ranges::any_of(
        stage.inputs, [&](std::size_t input) { return parts[input].is_reduced; });
    const bool reads_few = std::ranges::all_of(stage.inputs, [&](std::size_t input) {
      return terms.all[input].node->size <= (parts[input].is_reduced ? kFewPoints : kFewResults);
    });
    const bool is_small = stage.kernel ? stage.kernel->side_results.empty() &&
                                             element_count(stage.kernel->space) <= kFewPoints
                                       : node.op == Op::reshape;
    parts[stage.term].is_light = follows && reads_few && is_small && node.size <= kFewResults;
    parts[stage.term].is_reduced = node.op == Op::reduce || parts[stage.term].is_light;
  }
  for (std::size_t at = stages.size(); at-- > 0;) {
    const Part own = parts[stages[at].term];
    if (own.is_read_by_host && own.is_reduced) errands[at] = Errand::sends_output;
    if (errands[at] == Errand::sends_output && own.is_light && !own.is_read_by_device)
      errands[at] = Errand::host_work;
    for (const std::size_t input : stages[at].inputs) {
      (errands[at] == Errand::host_work ? parts[input].is_read_by_host
                                        : parts[input].is_read_by_device) = true;
    }
  }
  return errands;
}

}  // namespace inspan::lazy
