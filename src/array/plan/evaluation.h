#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "array/plan/planner.h"
#include "schedule/stored_task.h"

namespace inspan::lazy {

enum class Destination : std::uint8_t { anywhere, host };

/// Computes the nodes, and gives the first one's storage. Each keeps its own, as does any node
/// beneath them that is worth keeping.
StoragePtr compute(std::span<const NodePtr> nodes, Destination destination, Job& job);

/// Computes the node if need be, and gives its elements.
Array fetch(const NodePtr& node, Job& job);

/// The task of a stage, between these arrays. Null for a stage that only the CPU has code for.
std::unique_ptr<StoredTask> task_for(const Stage& stage, const Terms& terms,
                                     std::vector<StoragePtr> inputs, StoragePtr output,
                                     const Job& job);

}  // namespace inspan::lazy
