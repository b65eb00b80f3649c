#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "array/plan/planner.h"
#include "schedule/tasks/stored_task.h"

namespace inspan::lazy {

enum class Destination : std::uint8_t { anywhere, host };

/// Computes the nodes, and gives the first one's storage. Each keeps its own, as does any node
/// beneath them that is worth keeping.
StoragePtr compute(std::span<const NodePtr> nodes, Destination destination, Job& job);

/// Computes the node if need be, and gives its elements.
Array fetch(const NodePtr& node, Job& job);

/// On the job's threads.
std::shared_ptr<const void> copy_of(std::span<const std::byte> bytes, Job& job);

/// Storage that is still to be written, for each output of a stage's node.
OutputStorages new_outputs(const Node& node);

/// The task of a stage, between these arrays.
std::unique_ptr<StoredTask> task_for(const Stage& stage, const Node& node,
                                     std::vector<StoragePtr> inputs, const OutputStorages& outputs,
                                     const Job& job);

}  // namespace inspan::lazy
