#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "array/graph/node.h"
#include "schedule/tasks/task.h"

namespace inspan::lazy {

enum class Destination : std::uint8_t { anywhere, host };

/// Computes the nodes, and gives the first one's storage. Each keeps its own, as does any node
/// beneath them that is worth keeping.
StoragePtr compute(std::span<const NodePtr> nodes, Destination destination, Job& job);

/// Computes the node if need be, and gives its elements.
Array fetch(const NodePtr& node, Job& job);

/// Its elements, computed in the thread's context if need be.
std::shared_ptr<const void> elements_on_host(const NodePtr& node);

/// As fetch, but elements that lie on a device stay there until they are read.
Array hand_over(const NodePtr& node, Job& job);

/// The card that the node is borrowed on, if it is.
DeviceSlot* lender_of(const Node& node);

/// Computes the node in the thread's context, only to bound what is pending.
void materialize(const NodePtr& node);

/// On the job's threads.
std::shared_ptr<const void> copy_of(std::span<const std::byte> bytes, Job& job);

}  // namespace inspan::lazy
