#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "array/plan/planner.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

/// Which of its input's outputs the stage is, if it has no work of its own.
std::optional<std::size_t> alias_of(const Stage& stage, const Node& node);

/// Whether its node keeps the result for later evaluations.
bool is_published(const Stage& stage, const Node& node);

/// Storage that is still to be written, for each output of a stage.
OutputStorages new_outputs(const Stage& stage, const Node& node);

/// The task of a stage, between these arrays.
std::unique_ptr<Task> task_for(const Stage& stage, const Node& node, std::vector<StoragePtr> inputs,
                               const OutputStorages& outputs, const Job& job);

/// A stage's part in giving the host what it is waiting for.
enum class Errand : std::uint8_t {
  none,
  sends_output,
  /// It finishes a reduction, from so few numbers that they are fetched instead of its result.
  host_work,
};

SmallVector<Errand, 8> errands_for_host(const Terms& terms, const std::vector<Stage>& stages,
                                        bool is_for_device);

}  // namespace inspan::lazy
